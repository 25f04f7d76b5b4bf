package api

func (s server) scheduleRoutes() {}
