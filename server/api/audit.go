package api

func (s server) auditRoutes() {}
