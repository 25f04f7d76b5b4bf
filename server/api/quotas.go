package api

func (s server) quotaRoutes() {}
