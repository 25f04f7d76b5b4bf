package web

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/sso"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// CallbackPath is where the single sign-on provider sends people back to.
const CallbackPath = ssoPath + "/callback"

const (
	ssoPath      = "/signin/sso"
	identityPath = "/account/sso"
	longestNext  = 2000 // it must fit in a cookie
)

func (d dashboard) ssoRoutes(g *echo.Group) {
	g.GET(ssoPath, handle(d.beginSSO))
	g.GET(CallbackPath, handle(d.finishSSO))
	g.GET(identityPath, show(d.identityPage), requireSignIn)
	g.POST(identityPath, handle(d.beginLink), requireSignIn)
}

type providerKey struct{}

// WithSSO is the middleware that lets any page offer single sign-on.
func WithSSO(c *control.Control) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		if c.SSO.Provider == nil {
			return next
		}
		return func(e echo.Context) error {
			e.SetRequest(e.Request().WithContext(context.WithValue(e.Request().Context(), providerKey{}, c.SSO.Name)))
			return next(e)
		}
	}
}

// providerName is empty while single sign-on is off.
func providerName(ctx context.Context) string {
	name, _ := ctx.Value(providerKey{}).(string)
	return name
}

func (d dashboard) tripCookie(ticket string, seconds int) *http.Cookie {
	cookie := visitor.Cookie("yurt_sso", d.url.Scheme)
	cookie.Value, cookie.MaxAge = ticket, seconds
	return cookie
}

func (d dashboard) beginSSO(r request) error {
	next := r.next("/spaces")
	if len(next) > longestNext {
		next = "/spaces"
	}
	departure, err := d.SSO.Begin(r.ctx, next)
	if err != nil {
		return refuseSSO(r, err)
	}
	r.SetCookie(d.tripCookie(departure.Ticket, int(sso.TripLifetime.Seconds())))
	return r.Redirect(http.StatusSeeOther, departure.URL)
}

// beginLink answers with a page that moves on by itself. After a form, the content
// security policy's form-action would stop a redirect to the provider, and any that it makes.
func (d dashboard) beginLink(r request) error {
	departure, err := d.SSO.BeginLink(r.ctx, r.who, identityPath)
	if err != nil {
		return r.refuse(err, d.identityPage)
	}
	r.SetCookie(d.tripCookie(departure.Ticket, int(sso.TripLifetime.Seconds())))
	r.Response().Header().Set("Refresh", "0; url="+departure.URL)
	return render(r, http.StatusOK, departureView(departure.URL))
}

func (d dashboard) finishSSO(r request) error {
	back := sso.Return{
		State: r.QueryParam("state"), Code: r.QueryParam("code"), Refusal: r.QueryParam("error"),
		Address: r.RealIP(), Browser: browserName(r.Request().UserAgent()),
	}
	spent := d.tripCookie("", -1)
	if cookie, err := r.Cookie(spent.Name); err == nil {
		back.Ticket = cookie.Value
	}
	arrival, err := d.SSO.Finish(r.ctx, r.who, back)
	if err != nil {
		return refuseSSO(r, err)
	}
	r.SetCookie(spent)
	if arrival.Session != nil {
		d.door.StartSession(r, *arrival.Session)
	}
	return r.Redirect(http.StatusSeeOther, arrival.Next)
}

func refuseSSO(r request, err error) error {
	refusal := problem.From(err)
	refusal.Title = "Single sign-on did not work"
	return render(r, refusal.Status, problemPage(refusal))
}

func (d dashboard) identityPage(r request) (templ.Component, error) {
	identity, err := d.SSO.Identity(r.ctx, r.who)
	return identityView(identity), err
}
