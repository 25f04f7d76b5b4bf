package gateway

import (
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/ui"
)

// Apps serves each port of each space on an origin of its own.
type Apps struct {
	addressOf echo.IPExtractor
	control   *control.Control
	domain    apps.Domain
	dashboard *url.URL
	transport *http.Transport
}

// NewApps returns the handler for a server whose dashboard is at the given URL.
func NewApps(c *control.Control, dashboard *url.URL, addressOf echo.IPExtractor) *Apps {
	return &Apps{addressOf, c, c.Apps.Domain, dashboard, newTransport()}
}

// Before serves every host under the apps' domain, and leaves the others to next.
func (a *Apps) Before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		label, under := a.domain.Label(r.Host)
		address, err := apps.ParseAddress(label)
		// The dashboard and the agents may have names under the same domain.
		if !under || err != nil {
			next.ServeHTTP(w, r)
		} else if err := a.serve(w, r, address); err != nil {
			a.refuse(w, r, err)
		}
	})
}

func (a *Apps) serve(w http.ResponseWriter, r *http.Request, address apps.Address) error {
	if r.URL.Path == apps.EnterPath {
		return a.enter(w, r, address)
	}
	who, err := a.identify(r, address)
	if err != nil {
		return err
	}
	who.Address = a.addressOf(r)
	err = a.control.Apps.Visit(r.Context(), who, address, func(ctx context.Context, dial apps.Dial) {
		if err := a.control.Audit.Visit(ctx, who, address.SpaceID, address.Port); err != nil {
			a.refuse(w, r, err)
			return
		}
		a.proxy(w, r.WithContext(context.WithValue(ctx, dialKey{}, dial)), address)
	})
	switch {
	case !errors.Is(err, model.ErrSignedOut):
		return err
	case a.fromElsewhere(r, address):
		return model.Errorf(model.ErrForbidden, "this app is private, and takes no requests from the pages of another origin")
	case !wantsPage(r):
		return model.Errorf(model.ErrSignedOut, "this app is private; send an API token in the header %s", tokenHeader)
	}
	redirect(w, r, a.dashboard.String()+apps.OpenPath+"?"+url.Values{"app": {address.String()}, "path": {r.URL.RequestURI()}}.Encode())
	return nil
}

// enter trades a ticket from the dashboard for this origin's cookie.
func (a *Apps) enter(w http.ResponseWriter, r *http.Request, address apps.Address) error {
	pass, err := a.control.Accounts.UseTicket(r.Context(), r.URL.Query().Get("ticket"), address.String())
	if err != nil {
		return err
	}
	cookie := a.passCookie()
	cookie.Value, cookie.MaxAge = pass.Secret, int(time.Until(*pass.ExpiresAt).Seconds())
	http.SetCookie(w, cookie)
	// After the origin and a slash, no path can name another host.
	redirect(w, r, a.domain.Origin(address)+"/"+strings.TrimPrefix(r.URL.Query().Get("path"), "/"))
	return nil
}

func redirect(w http.ResponseWriter, r *http.Request, to string) {
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, to, http.StatusSeeOther)
}

func wantsPage(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// The page stands alone, because every path of its origin belongs to the app.
var refusalPage = template.Must(template.New("").Parse(`<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>{{.Text}} · Yurt</title><link rel="icon" href="data:,">
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 20vh auto; padding: 0 1rem; background: light-dark(#f6f2ea, #141c1f)">
<h1 style="font: 600 1.6rem/1.25 Georgia, serif">{{.Text}}</h1>
{{if .Retries}}<p>This page opens the app as soon as it answers.</p>{{end}}
<p><a href="{{.Dashboard}}" style="color: light-dark(#ab3a1c, #f7a083)">Go to Yurt</a></p>
`))

func (a *Apps) refuse(w http.ResponseWriter, r *http.Request, err error) {
	reply := problem.From(err)
	w.Header().Set("Cache-Control", "no-store")
	if !wantsPage(r) {
		http.Error(w, "Yurt: "+reply.Detail, reply.Status)
		return
	}
	retries := reply.Status == http.StatusServiceUnavailable
	if retries {
		w.Header().Set("Refresh", "2")
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(reply.Status)
	// Nothing more can be done for a client that has gone.
	_ = refusalPage.Execute(w, map[string]any{"Text": ui.Sentence(reply.Detail), "Retries": retries, "Dashboard": a.dashboard.String()})
}
