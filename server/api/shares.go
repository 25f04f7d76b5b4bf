package api

func (s server) shareRoutes() {}
