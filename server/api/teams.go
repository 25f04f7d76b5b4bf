package api

func (s server) teamRoutes() {}
