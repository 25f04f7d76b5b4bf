package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/visitor"
)

const sharingPath = "/settings/sharing"

func (d dashboard) appRoutes(g *echo.Group) {
	g.GET("/spaces/:space/apps", d.live(d.spacePage(d.appsTab), d.watchSpace))
	g.POST("/spaces/:space/share", handle(d.sharePort))
	g.GET("/spaces/:space/vscode", show(d.spacePage(d.vscodePage)))
	g.GET(apps.OpenPath, handle(d.openApp))
	g.GET(sharingPath, show(d.sharingPage))
	g.POST(sharingPath, handle(d.setSharing))
	d.fileRoutes(g)
	d.usageRoutes(g)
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

func (d dashboard) sharingPage(r request) (templ.Component, error) {
	if err := access.RequireRead(r.who, access.ManageSettings); err != nil {
		return nil, err
	}
	policy, err := d.Apps.Policy(r.ctx, r.who)
	return sharingView(policy), err
}

func (d dashboard) setSharing(r request) error {
	err := d.Apps.SetPolicy(r.ctx, r.who, wire.AppPolicy{AllowPublic: r.FormValue("allow_public") != ""})
	return r.finish(err, d.sharingPage, sharingPath, "The setting is saved.")
}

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
