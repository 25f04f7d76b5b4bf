package api

func (s server) appRoutes() {}
