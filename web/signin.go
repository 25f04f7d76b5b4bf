package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"
	"github.com/mileusna/useragent"

	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
)

const codePath = "/signin/code"

func (d dashboard) signInRoutes(g *echo.Group) {
	g.GET("/signin", handle(func(r request) error {
		if r.who.UserID != "" {
			return r.Redirect(http.StatusSeeOther, r.next("/"))
		}
		return r.show(d.signInPage)
	}))
	g.POST("/signin", handle(d.signIn))
	g.POST(codePath, handle(d.answerChallenge))
	g.Match([]string{http.MethodGet, http.MethodHead, http.MethodPost}, accounts.LinkPath, handle(d.useLink))
	g.POST("/signout", handle(d.signOut))
}

func (d dashboard) signInPage(r request) (templ.Component, error) {
	return signInView(r.next(""), !d.Accounts.PasswordsOff), nil
}

// signInURL is the sign-in page that leads back to the page asked for.
func signInURL(c echo.Context) string {
	if c.Request().Method != http.MethodGet || c.Request().URL.Path == "/" {
		return "/signin"
	}
	return link("/signin", "next", c.Request().URL.RequestURI())
}

// next returns the field of that name if it is a path on this server, and otherwise the fallback.
func (r request) next(fallback string) string {
	next := r.FormValue("next")
	// Parse refuses the tabs and line breaks that a browser would skip. A browser reads \ as /.
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return fallback
	}
	return next
}

func (d dashboard) signIn(r request) error {
	session, err := d.Accounts.SignIn(r.ctx, r.FormValue("username"), r.FormValue("password"), r.origin())
	if err != nil {
		return r.refuse(err, d.signInPage)
	}
	return d.admit(r, session)
}

func (r request) origin() accounts.Origin {
	return accounts.Origin{Address: r.RealIP(), Browser: browserName(r.Request().UserAgent())}
}

// browserName makes something like "Firefox 140 on Linux" of a User-Agent header.
func browserName(header string) string {
	agent := useragent.Parse(header)
	if agent.OS == "" || agent.VersionNo.Major == 0 {
		return header
	}
	return fmt.Sprintf("%s %d on %s", agent.Name, agent.VersionNo.Major, agent.OS)
}

// admit lets the browser in with a session, or asks for the code that a challenge needs.
func (d dashboard) admit(r request, credential accounts.Credential) error {
	if credential.Kind == model.Challenge {
		return render(r, http.StatusOK, challengeView(credential.Secret, r.next("")))
	}
	d.door.StartSession(r, credential)
	return r.Redirect(http.StatusSeeOther, r.next("/spaces"))
}

func (d dashboard) answerChallenge(r request) error {
	challenge := r.FormValue("challenge")
	session, err := d.TOTP().Answer(r.ctx, challenge, r.FormValue("code"), r.origin())
	switch {
	case err == nil:
		return d.admit(r, session)
	case errors.Is(err, model.ErrSignedOut):
		return r.refuse(err, d.signInPage)
	}
	return r.refuse(err, func(request) (templ.Component, error) { return challengeView(challenge, r.next("")), nil })
}

func (d dashboard) useLink(r request) error {
	if !meansToSignIn(r.Request()) {
		return render(r, http.StatusOK, linkView(r.FormValue("token"), r.next("")))
	}
	session, err := d.Accounts.UseLink(r.ctx, r.FormValue("token"), r.origin())
	switch {
	case err == nil:
		return d.admit(r, session)
	case r.who.UserID != "":
		return r.finish(nil, nil, "/spaces", "That link no longer works, but you are signed in as "+r.who.Name+".")
	}
	refusal := problem.From(err)
	refusal.Title = "This link no longer works"
	return render(r, refusal.Status, problemPage(refusal))
}

// meansToSignIn is false for a browser that only looks ahead, and for one that
// another site sent here, which could otherwise sign it in to a stranger's account.
func meansToSignIn(request *http.Request) bool {
	site := request.Header.Get("Sec-Fetch-Site")
	opened := request.Header.Get("Sec-Purpose") == "" && (site == "" || site == "none" || site == "same-origin")
	return request.Method == http.MethodPost || request.Method == http.MethodGet && opened
}

func (d dashboard) signOut(r request) error {
	if r.who.TokenID != "" {
		if err := d.Accounts.Revoke(r.ctx, r.who, "", r.who.TokenID); err != nil {
			return err
		}
	}
	d.door.EndSession(r)
	return r.Redirect(http.StatusSeeOther, "/signin")
}
