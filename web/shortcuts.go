package web

import (
	"context"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// shortcuts is what every tab of a space shows under its header.
type shortcuts struct {
	mayEnter bool
	apps     []wire.Port
	problem  string
}

type shortcutsKey struct{}

// WithShortcuts is the middleware that lets a space's layout read its shortcuts, whichever tab draws it.
func WithShortcuts(c *control.Control) echo.MiddlewareFunc {
	read := func(ctx context.Context, id string) (found shortcuts) {
		// A page is of use without them, so an error only leaves them out.
		ports, err := c.Apps.Ports(ctx, visitor.From(ctx), id)
		found.problem, _ = c.Spaces.ScriptProblem(ctx, visitor.From(ctx), id)
		found.mayEnter = err == nil
		for _, port := range ports {
			if port.App != "" && port.URL != "" {
				found.apps = append(found.apps, port)
			}
		}
		return found
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(e echo.Context) error {
			e.SetRequest(e.Request().WithContext(context.WithValue(e.Request().Context(), shortcutsKey{}, read)))
			return next(e)
		}
	}
}

func shortcutsOf(ctx context.Context, space wire.Space) shortcuts {
	read, found := ctx.Value(shortcutsKey{}).(func(context.Context, string) shortcuts)
	if !found || space.State != wire.Running {
		return shortcuts{}
	}
	return read(ctx, space.ID)
}
