package server

import (
	"net/http"
	"net/http/pprof"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control/monitor"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/visitor"
)

type readiness struct {
	Ready    bool              `json:"ready"`
	Stopping bool              `json:"stopping"`
	Database monitor.Condition `json:"database"`
	Nomad    monitor.Condition `json:"nomad"`
}

// serveReadiness tells a load balancer whether to send requests here. Nomad's condition is shown
// but does not count: it is the same for every server, and terminals and apps work without Nomad.
func (s *server) serveReadiness(c echo.Context) error {
	health, stopping := s.monitor.Health(), s.stopping.Load()
	reply := readiness{health.Database == monitor.OK && !stopping, stopping, health.Database, health.Nomad}
	if !reply.Ready {
		return c.JSON(http.StatusServiceUnavailable, reply)
	}
	return c.JSON(http.StatusOK, reply)
}

func onlyFor(allowed func(model.Actor) error) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := allowed(visitor.From(c.Request().Context())); err != nil {
				return err
			}
			return next(c)
		}
	}
}

// serveProfile leaves out pprof's cmdline, which may hold the database's password.
func serveProfile(c echo.Context) error {
	switch name := c.Param("profile"); name {
	case "profile":
		pprof.Profile(c.Response(), c.Request())
	case "trace":
		pprof.Trace(c.Response(), c.Request())
	default:
		pprof.Handler(name).ServeHTTP(c.Response(), c.Request())
	}
	return nil
}
