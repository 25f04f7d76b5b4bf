package api

func (s server) rolloutRoutes() {}
