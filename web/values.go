package web

import (
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/internal/saved"
)

var globalListing = listing[wire.Global]{
	noun: "global", hint: "name or value", sort: "name", perPage: 20,
	words:   func(g wire.Global) []string { return []string{g.Name, g.Value} },
	columns: []column[wire.Global]{by("Name", func(g wire.Global) string { return g.Name }), {label: "Value"}, {}},
}

var secretListing = listing[wire.Secret]{
	noun: "secret", hint: "name", sort: "name", perPage: 20,
	words: func(s wire.Secret) []string { return []string{s.Name} },
	columns: []column[wire.Secret]{
		by("Name", func(s wire.Secret) string { return s.Name }),
		byTime("Set", func(s wire.Secret) time.Time { return s.UpdatedAt }),
		{},
	},
}

// secretRoutes serves, under base, the forms for secrets of the page at a path.
func (d dashboard) secretRoutes(g *echo.Group, base, path string, scope values.Scope, from page) {
	g.POST(base+"/secrets", handle(func(r request) error {
		err := d.Values.SetSecret(r.ctx, r.who, scope, strings.TrimSpace(r.FormValue("name")), saved.WithoutFinalLineEnd(r.text("value")))
		return r.finish(err, from, r.backTo(path), "The secret is saved. Spaces get it at their next start.")
	}))
	g.POST(base+"/secrets/:name/delete", handle(func(r request) error {
		return r.finish(d.Values.DeleteSecret(r.ctx, r.who, scope, r.Param("name")), from, r.backTo(path), "The secret is deleted.")
	}))
}

// globalRoutes serves, under base, the forms of the globalsCard on the page at a path. With a
// :template in both they are that template's globals, and otherwise every template's.
func (d dashboard) globalRoutes(g *echo.Group, base, path string, from page) {
	back := func(r request) string { return r.backTo(strings.Replace(path, ":template", r.Param("template"), 1)) }
	g.POST(base+"/globals", handle(func(r request) error {
		err := d.Values.SetGlobal(r.ctx, r.who, r.Param("template"), wire.Global{Name: strings.TrimSpace(r.FormValue("name")), Value: r.text("value")})
		return r.finish(err, from, back(r), "The global is saved. Spaces get it at their next start.")
	}))
	g.POST(base+"/globals/:name/delete", handle(func(r request) error {
		return r.finish(d.Values.DeleteGlobal(r.ctx, r.who, r.Param("template"), r.Param("name")), from, back(r), "The global is deleted.")
	}))
}
