package api

func (s server) ssoRoutes() {}
