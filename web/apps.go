package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/model"
)

func (d dashboard) appRoutes(g *echo.Group) {
	g.GET("/spaces/:space/apps", d.live(d.spacePage(d.appsTab), d.watchSpace))
	g.POST("/spaces/:space/share", handle(d.sharePort))
	g.GET("/spaces/:space/vscode", show(d.spacePage(d.vscodePage)))
	g.GET(apps.OpenPath, handle(d.openApp))
}

func (d dashboard) appsTab(r request, space wire.Space) (templ.Component, error) {
	ports, err := d.Apps.Ports(r.ctx, r.who, space.ID)
	if errors.Is(err, model.ErrForbidden) {
		return ownerOnlyView(space, "/apps"), nil
	} else if err != nil {
		return nil, err
	}
	policy, err := d.Apps.Policy(r.ctx, r.who)
	return appsView(space, ports, policy, d.url.String()), err
}

func (d dashboard) sharePort(r request) error {
	err := d.Apps.Share(r.ctx, r.who, r.Param("space"), r.number("port"), wire.Audience(r.FormValue("audience")))
	return r.finish(err, d.spacePage(d.appsTab), "/spaces/"+r.Param("space")+"/apps", "")
}

// openApp sends a browser back to the app that sent it here, with a ticket.
func (d dashboard) openApp(r request) error {
	entrance, err := d.Apps.Entrance(r.ctx, r.who, r.QueryParam("app"), r.QueryParam("path"))
	if err != nil {
		return err
	}
	return r.Redirect(http.StatusSeeOther, entrance)
}

// vscodePage starts the editor in the space's home, and stays to say what that needs.
func (d dashboard) vscodePage(r request, space wire.Space) (templ.Component, error) {
	home, err := d.Files.Home(r.ctx, r.who, space.ID)
	if err != nil {
		return nil, err
	}
	editor := url.URL{Scheme: "vscode", Host: "vscode-remote", Path: "/ssh-remote+" + nameFor(r.who, space, ".") + ".yurt" + home, RawQuery: "windowId=_blank"}
	r.Response().Header().Set("Refresh", "0; url="+editor.String())
	return vscodeView(space, templ.SafeURL(editor.String()), d.url.String()), nil
}
