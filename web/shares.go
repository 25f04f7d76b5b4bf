package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

func (d dashboard) shareRoutes(g *echo.Group) {
	const base = "/spaces/:space/sharing"
	tab := d.spacePage(d.guestsTab)
	back := func(r request) string { return "/spaces/" + r.Param("space") + "/sharing" }
	g.GET(base, d.live(tab, d.watchSpace))
	g.POST(base, handle(func(r request) error {
		guest := wire.Guest{Kind: wire.GuestKind(r.FormValue("kind")), Name: r.FormValue("name"), Level: wire.GuestLevel(r.FormValue("level"))}
		return r.finish(d.Spaces.Share(r.ctx, r.who, r.Param("space"), guest), tab, back(r), "The space is shared.")
	}))
	g.POST(base+"/remove", handle(func(r request) error {
		err := d.Spaces.Unshare(r.ctx, r.who, r.Param("space"), wire.GuestKind(r.FormValue("kind")), r.FormValue("name"))
		return r.finish(err, tab, back(r), "The space is no longer shared with them. A restart ends any programs that they left running.")
	}))
}

func (d dashboard) guestsTab(r request, space wire.Space) (templ.Component, error) {
	guests, err := d.Spaces.Guests(r.ctx, r.who, space.ID)
	return guestsView(space, guests), err
}
