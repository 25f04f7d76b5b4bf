// Package web is the dashboard, and the pages of the API's reference: templ views, their
// handlers and their assets. A handler reads a form, calls control and answers. It asks
// control/access what to offer, but control decides what is done, and holds every query.
//
// An area is a Go file with its routes and handlers, and a templ file of the same name.
// To add one, name its routes in Mount and, if it is a section, give it a line in
// ui/navigation.go. All areas share reply.go, live.go, listing.go, screen.go and text.go.
package web

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/assets"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/visitor"
)

const (
	largestSignIn = 16 << 10
	largestForm   = 16 << 20 // a template's files take at most 4 MiB
)

type dashboard struct {
	*control.Control
	door *visitor.Door
	url  *url.URL
}

// Mount adds the dashboard's routes to a group whose middleware identifies visitors.
func Mount(group *echo.Group, c *control.Control, door *visitor.Door, serverURL *url.URL) {
	d := dashboard{c, door, serverURL}
	group.GET(assets.Route, assets.Serve)
	signingIn := group.Group("", screenForm(largestSignIn), d.refuseSignIn)
	d.signInRoutes(signingIn)
	d.ssoRoutes(signingIn)

	signedIn := group.Group("", requireSignIn, screenQuery, screenForm(largestForm))
	signedIn.GET("/", func(c echo.Context) error { return c.Redirect(http.StatusSeeOther, "/spaces") })
	for _, routes := range []func(*echo.Group){
		d.spaceListRoutes, d.newSpaceRoutes, d.spaceRoutes, d.terminalRoutes, d.appRoutes, d.fileRoutes, d.usageRoutes,
		d.logRoutes, d.scheduleRoutes, d.shareRoutes, d.spaceSettingsRoutes, d.updateRoutes,
		d.templateListRoutes, d.importRoutes, d.editorRoutes, d.templateRoutes, d.poolRoutes, d.imageRoutes,
		d.historyRoutes, d.templateSettingsRoutes,
		d.volumeListRoutes, d.volumeRoutes,
		d.accountRoutes, d.totpRoutes, d.profileRoutes, d.loginRoutes,
		d.userRoutes, d.peopleRoutes, d.groupRoutes, d.roleRoutes, d.quotaRoutes, d.auditRoutes,
		d.nodeRoutes, d.rolloutRoutes, d.doctorRoutes, d.webhookRoutes, d.settingsRoutes,
	} {
		routes(signedIn)
	}
}

// requireSignIn turns strangers away before their input is read. Control checks again.
func requireSignIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := access.SignedIn(visitor.From(c.Request().Context())); err != nil {
			return err
		}
		return next(c)
	}
}

// ShowProblem answers a browser with an error.
func ShowProblem(c echo.Context, problem *wire.Problem) error {
	switch {
	case wantsEvents(c) && problem.Status < http.StatusInternalServerError:
		events := stream.StartEvents(c.Response())
		defer events.Close()
		return sendAway(c, events, problem)
	case problem.Status == http.StatusUnauthorized:
		return c.Redirect(http.StatusSeeOther, signInURL(c))
	}
	return render(c, problem.Status, problemPage(problem))
}
