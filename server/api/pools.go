package api

func (s server) poolRoutes() {}
