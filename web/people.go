package web

import (
	"errors"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/ui"
)

// peopleRoutes is the page of one user, for those who manage users.
func (d dashboard) peopleRoutes(g *echo.Group) {
	g.GET("/users/:user", show(d.personPage))
	g.POST("/users/:user", handle(func(r request) error {
		return d.editPerson(r, wire.UserEdit{Email: new(r.FormValue("email")), Role: new(r.FormValue("role"))}, "The account is saved.")
	}))
	g.POST("/users/:user/suspend", handle(func(r request) error {
		return d.editPerson(r, wire.UserEdit{Suspended: new(true)}, "The account is suspended.")
	}))
	g.POST("/users/:user/reinstate", handle(func(r request) error {
		return d.editPerson(r, wire.UserEdit{Suspended: new(false)}, "The account is reinstated.")
	}))
	g.POST("/users/:user/delete", handle(func(r request) error {
		return r.finish(d.Accounts.DeleteUser(r.ctx, r.who, r.Param("user")), d.personPage, "/users", "The account is deleted.")
	}))
	g.POST("/users/:user/reset", handle(func(r request) error {
		reset, err := d.Accounts.ResetPassword(r.ctx, r.who, r.Param("user"), d.URL)
		return r.reveal(err, d.personPage, linkNotice(reset))
	}))
	g.POST("/users/:user/tokens", handle(func(r request) error {
		token, err := d.Accounts.CreateToken(r.ctx, r.who, r.newToken())
		return r.reveal(err, d.personPage, tokenNotice(token))
	}))
	g.POST("/users/:user/tokens/:token/revoke", handle(func(r request) error {
		err := d.Accounts.Revoke(r.ctx, r.who, r.Param("user"), r.Param("token"))
		return r.finish(err, d.personPage, r.backTo(personURL(r.Param("user"))), "The token is revoked.")
	}))
}

func personURL(username string) string { return "/users/" + url.PathEscape(username) }

type person struct {
	wire.User
	manageable, resettable bool
	roles                  []ui.Option
	tokens                 listed[wire.Token]
}

func (d dashboard) readPerson(r request) (p person, err error) {
	if p.User, err = d.Accounts.User(r.ctx, r.who, r.Param("user")); err != nil {
		return p, err
	}
	if err := d.Accounts.MayManage(r.ctx, r.who, p.Username); errors.Is(err, model.ErrForbidden) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	p.manageable, p.resettable = true, !p.Service && !p.Suspended && !d.Accounts.PasswordsOff
	if p.roles, err = d.grantableRoles(r); err != nil {
		return p, err
	}
	p.tokens, err = d.tokens(r, personURL(p.Username), p.Username)
	return p, err
}

func (d dashboard) personPage(r request) (templ.Component, error) {
	p, err := d.readPerson(r)
	return personView(p), err
}

func (d dashboard) editPerson(r request, edit wire.UserEdit, message string) error {
	user, err := d.Accounts.EditUser(r.ctx, r.who, r.Param("user"), edit)
	return r.finish(err, d.personPage, personURL(user.Username), message)
}
