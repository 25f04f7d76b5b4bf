package web

import (
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

func (d dashboard) templateSettingsRoutes(g *echo.Group) {
	const base = "/templates/:template/settings"
	settings := d.templatePage(d.templateSettingsTab)
	change := func(path, message string, edit func(r request, name string) (wire.Template, error)) {
		g.POST(base+path, handle(func(r request) error {
			template, err := edit(r, r.Param("template"))
			return r.finish(err, settings, templateURL(template.Name)+"/settings", message)
		}))
	}

	g.GET(base, show(settings))
	d.globalRoutes(g, base, base, settings)
	change("/open", "Members can now use it.", func(r request, name string) (wire.Template, error) {
		var also []wire.RiskKind
		for _, kind := range r.form()["allow"] {
			also = append(also, wire.RiskKind(kind))
		}
		return d.Catalog.Open(r.ctx, r.who, name, also)
	})
	change("/close", "Its risks are no longer accepted for members.", func(r request, name string) (wire.Template, error) {
		return d.Catalog.Close(r.ctx, r.who, name)
	})
	change("/grants/:secret", "The grant is saved.", func(r request, name string) (wire.Template, error) {
		return d.Catalog.Grant(r.ctx, r.who, name, r.Param("secret"), wire.SecretUse(r.FormValue("use")))
	})
	change("/groups", "The groups are saved.", func(r request, name string) (wire.Template, error) {
		return d.Catalog.Restrict(r.ctx, r.who, name, r.onlyFor())
	})
	change("/deprecate", "It takes no new spaces.", func(r request, name string) (wire.Template, error) {
		if strings.TrimSpace(r.FormValue("message")) == "" { // that would undo the deprecation
			return wire.Template{}, wire.FieldErrors{"message": "is required"}
		}
		return d.Catalog.Deprecate(r.ctx, r.who, name, r.FormValue("message"))
	})
	change("/restore", "It takes new spaces again.", func(r request, name string) (wire.Template, error) {
		return d.Catalog.Deprecate(r.ctx, r.who, name, "")
	})
	g.POST(base+"/delete", handle(func(r request) error {
		return r.finish(d.Catalog.Delete(r.ctx, r.who, r.Param("template")), settings, "/templates", "The template is deleted.")
	}))
}

func (d dashboard) templateSettingsTab(r request, template wire.Template) (templ.Component, error) {
	globals, err := d.Values.Globals(r.ctx, r.who, template.Name)
	return templateSettingsView(template, globalListing.of(r, templateURL(template.Name)+"/settings#globals-list", globals)), err
}
