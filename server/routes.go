package server

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/control/monitor"
	"github.com/yurt-spaces/yurt/server/api"
	"github.com/yurt-spaces/yurt/server/gateway"
	"github.com/yurt-spaces/yurt/web"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// The terminal and the editor write style elements. No script runs that Yurt did not serve as a file.
func contentSecurityPolicy(domain apps.Domain) string {
	policy := "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
		"font-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
	if domain.Host != "" { // the sign-in form may redirect to an app
		policy += " " + domain.Scheme + "://*." + domain.Host
	}
	return policy
}

func newRouter(clientAddress echo.IPExtractor) *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = answerError
	e.IPExtractor = clientAddress
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{LogErrorFunc: func(_ echo.Context, err error, stack []byte) error {
		slog.Error("a request panicked", "error", err, "stack", string(stack))
		return err
	}}))
	return e
}

// routes is everything that the server's main listener answers.
func (s *server) routes() http.Handler {
	c, serverURL := s.control, s.url
	e := newRouter(s.clientAddress)
	e.Use(nameRoute, decodeParams, middleware.SecureWithConfig(middleware.SecureConfig{
		ContentSecurityPolicy: contentSecurityPolicy(c.Apps.Domain), ContentTypeNosniff: "nosniff", XFrameOptions: "DENY", ReferrerPolicy: "same-origin",
	}))
	if onPlainLoopback(serverURL) {
		e.Use(bindSessions(c.Values.DeriveKey("session cookies").Seed()))
	}
	e.Use(web.ScreenAddress)
	door, spaces := visitor.NewDoor(c.Accounts, serverURL), gateway.Gateway{Control: c}

	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.serveReadiness, neverCache)
	e.HEAD("/readyz", s.serveReadiness, neverCache)
	e.GET("/metrics", echo.WrapHandler(s.metrics.handler()), neverCache, door.Identify, onlyFor(monitor.MayMeasure))
	e.GET("/debug/pprof/:profile", serveProfile, neverCache, door.Identify, onlyFor(monitor.MayProfile))
	e.GET(archivePath+":name", s.archives.serve)
	e.HEAD(archivePath+":name", s.archives.serve)
	e.GET(protocol.Path, spaces.Agent)

	rest := e.Group(api.Prefix, neverCache, door.Identify)
	rest.GET("/spaces/:space/stream", spaces.Stream, door.Lasting)
	api.Mount(e, rest, c)
	web.Mount(e.Group("", neverCache, door.Identify, web.WithShortcuts(c), web.WithSSO(c)), c, door, serverURL)
	return gateway.NewApps(c, serverURL, s.clientAddress).Before(e)
}

// agentRoutes is all that a space can reach through local mode's socket.
func agentRoutes(c *control.Control) *echo.Echo {
	e := newRouter(echo.ExtractIPDirect())
	e.GET(protocol.Path, gateway.Gateway{Control: c}.Agent)
	return e
}

// decodeParams makes up for echo, which leaves a path's parameters encoded when it routes by the raw path.
func decodeParams(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().URL.RawPath != "" {
			values := c.ParamValues()
			for i := range values {
				values[i], _ = url.PathUnescape(values[i]) // net/http has refused a bad escape
			}
		}
		return next(c)
	}
}

func neverCache(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "no-store")
		return next(c)
	}
}

var forPrograms = regexp.MustCompile(`^/(api/|agent/|debug/|metrics$)`)

func answerError(err error, c echo.Context) {
	reply := problem.From(err)
	if c.Response().Committed {
		return
	}
	// Nothing more can be done for a client that has gone.
	if !forPrograms.MatchString(c.Request().URL.Path) {
		_ = web.ShowProblem(c, reply)
		return
	}
	encoded, _ := json.Marshal(reply)
	_ = c.Blob(reply.Status, reply.ContentType(""), encoded)
}
