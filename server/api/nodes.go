package api

func (s server) nodeRoutes() {}
