package web

import (
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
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

// globalRoutes serves the forms of a globalsCard on the page at base. With a
// :template in base they are that template's globals, and otherwise every template's.
func (d dashboard) globalRoutes(g *echo.Group, base string, from page) {
	back := func(r request) string { return strings.Replace(base, ":template", r.Param("template"), 1) }
	g.POST(base+"/globals", handle(func(r request) error {
		err := d.Values.SetGlobal(r.ctx, r.who, r.Param("template"), wire.Global{Name: strings.TrimSpace(r.FormValue("name")), Value: r.text("value")})
		return r.finish(err, from, back(r), "The global is saved. Spaces get it at their next start.")
	}))
	g.POST(base+"/globals/:name/delete", handle(func(r request) error {
		return r.finish(d.Values.DeleteGlobal(r.ctx, r.who, r.Param("template"), r.Param("name")), from, back(r), "The global is deleted.")
	}))
}
