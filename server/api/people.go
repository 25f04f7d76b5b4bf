package api

func (s server) peopleRoutes() {}
