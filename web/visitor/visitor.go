// Package visitor works out who is behind a request, from its token or its session
// cookie. It decides nothing about what they may do.
package visitor

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/model"
)

type actorKey struct{}

// From returns the actor of a request: one with only an Address if nobody is signed in.
func From(ctx context.Context) model.Actor {
	who, _ := ctx.Value(actorKey{}).(model.Actor)
	return who
}

// Door admits visitors.
type Door struct {
	accounts *accounts.Service
	url      *url.URL
}

// NewDoor returns the door of a server that people reach at the given URL.
func NewDoor(accounts *accounts.Service, serverURL *url.URL) *Door { return &Door{accounts, serverURL} }

// Identify is the middleware that makes From work. It also refuses what another
// site makes a browser send, the sign-in form included.
func (d *Door) Identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		who, err := d.identify(request)
		if err != nil {
			return err
		}
		who.Address = c.RealIP()
		c.SetRequest(request.WithContext(context.WithValue(request.Context(), actorKey{}, who)))
		return next(c)
	}
}

func (d *Door) identify(request *http.Request) (model.Actor, error) {
	token, hasToken := Bearer(request)
	cookie, err := request.Cookie(d.cookie().Name)
	hasCookie := err == nil && !hasToken
	if err := d.checkOrigin(request, hasCookie); err != nil {
		return model.Actor{}, err
	}
	switch {
	case hasToken:
		return d.accounts.Authenticate(request.Context(), model.APIToken, token)
	case hasCookie:
		if who, err := d.accounts.Authenticate(request.Context(), model.Session, cookie.Value); !errors.Is(err, model.ErrSignedOut) {
			return who, err
		}
	}
	return model.Actor{}, nil
}

// Bearer returns the token in a request's Authorization header.
func Bearer(request *http.Request) (token string, found bool) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	return token, token != "" && strings.EqualFold(scheme, "Bearer")
}

// checkOrigin is the defence against CSRF. Browsers name the origin of every request
// that changes something and of every WebSocket, and a page cannot forge it. Unlike
// http.CrossOriginProtection, this covers WebSockets and fails closed for a cookie.
func (d *Door) checkOrigin(request *http.Request, hasCookie bool) error {
	reads := request.Method == http.MethodGet || request.Method == http.MethodHead
	origin := request.Header.Get("Origin")
	switch {
	case reads && request.Header.Get("Upgrade") == "", origin == "" && !hasCookie:
		return nil
	case origin == d.url.Scheme+"://"+request.Host, origin == d.url.Scheme+"://"+d.url.Host:
		return nil
	}
	return model.Errorf(model.ErrForbidden, "this request did not come from Yurt's own pages at %s", d.url)
}

// Lasting is the middleware of streams: it ends a request once its credential is no longer good.
func (d *Door) Lasting(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		who := From(request.Context())
		if who.TokenID == "" {
			return next(c) // control refuses them
		}
		ctx, cancel := d.accounts.WhileValid(request.Context(), who)
		defer cancel()
		c.SetRequest(request.WithContext(ctx))
		defer c.SetRequest(request) // an error's page is drawn after ctx has ended
		return next(c)
	}
}

const (
	// SessionCookie names the dashboard's cookie.
	SessionCookie = "yurt_session"
	// HostPrefix on a cookie's name keeps a sibling host from planting it. It needs TLS.
	HostPrefix = "__Host-"
)

// Cookie returns a credential's cookie, still without a value, as strict as an origin's scheme allows.
func Cookie(name, scheme string) *http.Cookie {
	cookie := &http.Cookie{Name: name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if scheme == "https" {
		cookie.Name, cookie.Secure = HostPrefix+name, true
	}
	return cookie
}

func (d *Door) cookie() *http.Cookie { return Cookie(SessionCookie, d.url.Scheme) }

// StartSession gives the browser its session cookie.
func (d *Door) StartSession(c echo.Context, session accounts.Credential) {
	cookie := d.cookie()
	cookie.Value, cookie.MaxAge = session.Secret, int(time.Until(*session.ExpiresAt).Seconds())
	c.SetCookie(cookie)
}

// EndSession has the browser drop its session cookie.
func (d *Door) EndSession(c echo.Context) {
	cookie := d.cookie()
	cookie.MaxAge = -1
	c.SetCookie(cookie)
}
