// Package web is the dashboard: templ views, their handlers and their assets. A handler
// reads a form, calls control and answers; it holds no rule and no query.
//
// An area is a Go file with its routes and handlers, and a templ file of the same name.
// To add one, call its routes in Mount and give it a line in ui/navigation.go.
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
	d.spaceListRoutes(signedIn)
	d.newSpaceRoutes(signedIn)
	d.spaceRoutes(signedIn)
	d.terminalRoutes(signedIn)
	d.logRoutes(signedIn)
	d.appRoutes(signedIn)
	d.scheduleRoutes(signedIn)
	d.updateRoutes(signedIn)
	d.volumeRoutes(signedIn)
	d.rolloutRoutes(signedIn)
	d.doctorRoutes(signedIn)
	d.templateListRoutes(signedIn)
	d.importRoutes(signedIn)
	d.templateRoutes(signedIn)
	d.templateSettingsRoutes(signedIn)
	d.historyRoutes(signedIn)
	d.editorRoutes(signedIn)
	d.settingsRoutes(signedIn)
	d.accountRoutes(signedIn)
	d.userRoutes(signedIn)
	d.peopleRoutes(signedIn)
	d.webhookRoutes(signedIn)
	d.auditRoutes(signedIn)
	d.quotaRoutes(signedIn)
	d.shareRoutes(signedIn)
	d.teamRoutes(signedIn)
	d.poolRoutes(signedIn)
	d.imageRoutes(signedIn)
	d.nodeRoutes(signedIn)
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
