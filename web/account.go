package web

import (
	"cmp"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/values"
)

func (d dashboard) accountRoutes(g *echo.Group) {
	g.GET("/account", show(d.accountPage))
	g.POST("/account/password", handle(d.setPassword))
	g.POST("/account/tokens", handle(d.createToken))
	g.POST("/account/tokens/:token/revoke", handle(d.revokeToken))
	g.POST("/account/sessions/:session/revoke", handle(d.revokeSession))
	d.totpRoutes(g)
	d.profileRoutes(g)
	d.loginRoutes(g)
	d.secretRoutes(g, "/account", values.Own, d.accountPage)
}

type account struct {
	wire.User
	profile      wire.Profile
	tokens       listed[wire.Token]
	newToken     wire.Token
	secrets      []wire.Secret
	sessions     []wire.Session
	passwordsOff bool
}

func (d dashboard) readAccount(r request) (a account, err error) {
	a.passwordsOff = d.Accounts.PasswordsOff
	if a.User, err = d.Accounts.Me(r.ctx, r.who); err != nil {
		return a, err
	}
	if a.profile, err = d.Profiles.Get(r.ctx, r.who); err != nil {
		return a, err
	}
	if a.sessions, err = d.Accounts.Sessions(r.ctx, r.who); err != nil {
		return a, err
	}
	if a.tokens, err = d.tokens(r, "/account", ""); err != nil {
		return a, err
	}
	a.secrets, err = d.Values.Secrets(r.ctx, r.who, values.Own)
	return a, err
}

func (d dashboard) accountPage(r request) (templ.Component, error) {
	a, err := d.readAccount(r)
	return accountView(a), err
}

func (d dashboard) setPassword(r request) error {
	err := d.Accounts.SetPassword(r.ctx, r.who, wire.NewPassword{Current: r.FormValue("current"), New: r.FormValue("new")})
	return r.finish(err, d.accountPage, "/account", "Your password is set.")
}

// createToken answers with the page itself, so that the secret is in no URL or cookie.
func (d dashboard) createToken(r request) error {
	token, err := d.Accounts.CreateToken(r.ctx, r.who, r.newToken())
	if err != nil {
		return r.refuse(err, d.accountPage)
	}
	a, err := d.readAccount(r)
	if err != nil {
		return err
	}
	a.newToken = token
	return render(r, http.StatusCreated, accountView(a))
}

func (d dashboard) revokeToken(r request) error {
	return r.finish(d.Accounts.Revoke(r.ctx, r.who, "", r.Param("token")), d.accountPage, r.backTo("/account"), "The token is revoked.")
}

func (d dashboard) revokeSession(r request) error {
	return r.finish(d.Accounts.Revoke(r.ctx, r.who, "", r.Param("session")), d.accountPage, "/account", "That browser is signed out.")
}

// newToken reads the form of a tokensCard.
func (r request) newToken() wire.NewToken {
	return wire.NewToken{Name: r.FormValue("name"), User: r.Param("user"), Scopes: r.form()["scopes"], ExpiresIn: r.FormValue("expires_in")}
}

var tokenListing = listing[wire.Token]{
	noun: "token", hint: "name or scopes", sort: "name", perPage: 20,
	words: func(t wire.Token) []string { return append([]string{t.Name}, t.Scopes...) },
	columns: []column[wire.Token]{
		by("Name", func(t wire.Token) string { return t.Name }),
		byTime("Last used", func(t wire.Token) time.Time { return *cmp.Or(t.LastUsedAt, &time.Time{}) }),
		byTime("Expires", func(t wire.Token) time.Time { return *cmp.Or(t.ExpiresAt, &endOfTime) }),
		{},
	},
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// tokens lists a user's, or with "" the visitor's, for the page at base.
func (d dashboard) tokens(r request, base, username string) (listed[wire.Token], error) {
	tokens, err := d.Accounts.Tokens(r.ctx, r.who, username)
	return tokenListing.of(r, base+"#tokens-list", tokens), err
}
