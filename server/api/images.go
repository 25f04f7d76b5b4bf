package api

func (s server) imageRoutes() {}
