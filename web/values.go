package web

import (
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control/values"
)

// secretRoutes serves the forms of a secretsCard on the page at base.
func (d dashboard) secretRoutes(g *echo.Group, base string, scope values.Scope, from page) {
	g.POST(base+"/secrets", handle(func(r request) error {
		err := d.Values.SetSecret(r.ctx, r.who, scope, strings.TrimSpace(r.FormValue("name")), r.text("value"))
		return r.finish(err, from, base, "The secret is saved. Spaces get it at their next start.")
	}))
	g.POST(base+"/secrets/:name/delete", handle(func(r request) error {
		return r.finish(d.Values.DeleteSecret(r.ctx, r.who, scope, r.Param("name")), from, base, "The secret is deleted.")
	}))
}
