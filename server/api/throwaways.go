package api

func (s server) throwawayRoutes() {}
