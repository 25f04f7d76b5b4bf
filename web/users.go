package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

func (d dashboard) userRoutes(g *echo.Group) {
	g.GET("/users", show(d.usersPage))
	g.POST("/users", handle(d.createUser))
}

func (d dashboard) usersPage(r request) (templ.Component, error) {
	users, err := d.Accounts.Users(r.ctx, r.who)
	return usersView(users), err
}

func (d dashboard) createUser(r request) error {
	user, err := d.Accounts.CreateUser(r.ctx, r.who, wire.NewUser{
		Username: r.FormValue("username"), Email: r.FormValue("email"), Password: r.FormValue("password"), Role: r.FormValue("role"),
	})
	return r.finish(err, d.usersPage, "/users", user.Username+" can now sign in.")
}
