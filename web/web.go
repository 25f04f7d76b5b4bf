// Package web is the dashboard: templ views, their handlers and their assets.
package web

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// LinkPath is where a one-time sign-in link leads. Its query holds the token.
const LinkPath = "/signin/link"

// Mount adds the dashboard's routes to a group whose middleware identifies visitors.
func Mount(*echo.Group, *control.Control, *visitor.Door, *url.URL) {}

// ShowProblem answers a browser with an error.
func ShowProblem(c echo.Context, problem *wire.Problem) error {
	return c.String(problem.Status, problem.Detail)
}
