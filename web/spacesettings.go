package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) spaceSettingsRoutes(g *echo.Group) {
	settings := d.spacePage(d.spaceSettingsTab)
	g.GET("/spaces/:space/settings", d.live(settings, d.watchSpace))
	g.POST("/spaces/:space/edit", handle(func(r request) error {
		edit := wire.SpaceEdit{Name: new(r.FormValue("name")), Description: new(r.text("description")), Protected: new(r.FormValue("protected") != "")}
		space, err := d.Spaces.Edit(r.ctx, r.who, r.Param("space"), edit)
		return r.finish(err, settings, spaceURL(space)+"/settings", "The settings are saved.")
	}))
	g.POST("/spaces/:space/transfer", handle(func(r request) error {
		space, err := d.Spaces.Transfer(r.ctx, r.who, r.Param("space"), wire.Transfer{Owner: r.FormValue("owner")})
		return r.finish(err, settings, spaceURL(space)+"/settings", space.Name+" belongs to "+space.Owner+".")
	}))
}

func (d dashboard) spaceSettingsTab(r request, space wire.Space) (templ.Component, error) {
	if space.State == wire.Deleting {
		return spaceLayout(space, "/settings", ui.Page{}), nil
	}
	form, err := d.variablesForm(r, space, wire.Update{KeepVersion: true})
	return spaceSettingsView(space, form), err
}
