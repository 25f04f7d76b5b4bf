package api

func (s server) doctorRoutes() {}
