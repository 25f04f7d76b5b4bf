package web

import (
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
	d.secretRoutes(g, "/account", "/account", values.Own, d.accountPage)
}

type account struct {
	wire.User
	profile                     wire.Profile
	tokens                      listed[wire.Token]
	secrets                     []wire.Secret
	sessions                    []wire.Session
	passwordsOff, needsPassword bool
}

func (d dashboard) readAccount(r request) (a account, err error) {
	a.passwordsOff = d.Accounts.PasswordsOff
	if a.User, err = d.Accounts.Me(r.ctx, r.who); err != nil {
		return a, err
	}
	if a.needsPassword, err = d.needsPassword(r); err != nil {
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

func (d dashboard) createToken(r request) error {
	token, err := d.Accounts.CreateToken(r.ctx, r.who, r.newToken())
	return r.reveal(err, d.accountPage, tokenNotice(token))
}

func (d dashboard) revokeToken(r request) error {
	return r.finish(d.Accounts.Revoke(r.ctx, r.who, "", r.Param("token")), d.accountPage, r.backTo("/account"), "The token is revoked.")
}

func (d dashboard) revokeSession(r request) error {
	return r.finish(d.Accounts.Revoke(r.ctx, r.who, "", r.Param("session")), d.accountPage, "/account", "That browser is signed out.")
}

// needsPassword reports whether the visitor has no way back in but another link.
func (d dashboard) needsPassword(r request) (bool, error) {
	me, err := d.Accounts.Me(r.ctx, r.who)
	if err != nil || me.HasPassword || d.Accounts.PasswordsOff {
		return false, err
	}
	identity, err := d.SSO.Identity(r.ctx, r.who)
	return identity == nil, err
}
