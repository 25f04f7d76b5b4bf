package web

import (
	"cmp"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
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
	g.POST("/spaces/:space/pin", handle(func(r request) error {
		space, err := d.Nodes.Pin(r.ctx, r.who, r.Param("space"), wire.Pin{Node: r.FormValue("node")})
		return r.finish(err, settings, spaceURL(space)+"/settings", space.Name+" is pinned to "+space.PinnedNode+".")
	}))
	g.POST("/spaces/:space/unpin", handle(func(r request) error {
		space, err := d.Spaces.Unpin(r.ctx, r.who, r.Param("space"))
		return r.finish(err, settings, spaceURL(space)+"/settings", space.Name+" may use any node from its next start.")
	}))
}

func (d dashboard) spaceSettingsTab(r request, space wire.Space) (templ.Component, error) {
	if space.State == wire.Deleting {
		return spaceLayout(space, "/settings", ui.Page{}), nil
	}
	form, err := d.variablesForm(r, space, wire.Update{KeepVersion: true})
	return spaceSettingsView(space, form, d.pinField(r, space)), err
}

// pinField offers the nodes. If they cannot be listed it takes a name, and sending that says what is wrong.
func (d dashboard) pinField(r request, space wire.Space) ui.Field {
	field := ui.Field{Name: "node", Label: "Node", Required: true}
	if !access.Can(r.who, access.ManageCluster) {
		return field
	}
	nodes, _ := d.Nodes.List(r.ctx, r.who)
	for _, node := range nodes {
		field.Kind, field.Options = ui.Select, append(field.Options, ui.Option{Value: node.ID, Label: node.Name})
		if node.Name == cmp.Or(space.PinnedNode, space.Node) {
			field.Value = node.ID
		}
	}
	return field
}
