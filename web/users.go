package web

import (
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) userRoutes(g *echo.Group) {
	g.GET("/users", show(d.usersPage))
	g.POST("/users", handle(d.createUser))
}

var userListing = listing[wire.User]{
	noun: "user", hint: "name, e-mail address or role", sort: "username",
	words: func(u wire.User) []string { return []string{u.Username, u.Email, u.Role} },
	columns: []column[wire.User]{
		by("Username", func(u wire.User) string { return u.Username }),
		by("E-mail", func(u wire.User) string { return u.Email }),
		by("Role", func(u wire.User) string { return u.Role }),
		byTime("Created", func(u wire.User) time.Time { return u.CreatedAt }),
	},
}

type userList struct {
	users        listed[wire.User]
	roles        []ui.Option
	passwordsOff bool
}

func (d dashboard) readUsers(r request) (list userList, err error) {
	list.passwordsOff = d.Accounts.PasswordsOff
	users, err := d.Accounts.Users(r.ctx, r.who)
	if err != nil {
		return list, err
	}
	list.users = userListing.of(r, "/users", users)
	list.roles, err = d.grantableRoles(r)
	return list, err
}

func (d dashboard) grantableRoles(r request) (options []ui.Option, err error) {
	roles, err := d.Accounts.GrantableRoles(r.ctx, r.who)
	for _, role := range roles {
		options = append(options, ui.Option{Value: role, Label: ui.Sentence(role)})
	}
	return options, err
}

func (d dashboard) usersPage(r request) (templ.Component, error) {
	list, err := d.readUsers(r)
	return usersView(list), err
}

func (d dashboard) createUser(r request) error {
	request := wire.NewUser{
		Username: r.FormValue("username"), Email: r.FormValue("email"), Password: r.FormValue("password"),
		Role: r.FormValue("role"), Service: r.FormValue("service") != "" || d.Accounts.PasswordsOff,
	}
	if request.Password == "" && !request.Service {
		invited, err := d.Accounts.Invite(r.ctx, r.who, wire.Invitation{Username: request.Username, Email: request.Email, Role: request.Role}, d.URL)
		return r.reveal(err, d.usersPage, linkNotice(invited))
	}
	user, err := d.Accounts.CreateUser(r.ctx, r.who, request)
	if request.Service {
		return r.finish(err, d.usersPage, personURL(user.Username), user.Username+" needs a token next.")
	}
	return r.finish(err, d.usersPage, "/users", user.Username+" can now sign in.")
}
