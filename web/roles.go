package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

const rolesPath = "/roles"

func (d dashboard) roleRoutes(g *echo.Group) {
	g.GET(rolesPath, show(d.rolesPage))
	g.POST(rolesPath, handle(func(r request) error {
		err := d.Teams.SetRole(r.ctx, r.who, r.FormValue("name"), wire.RoleEdit{Permissions: r.form()["permissions"]})
		return r.finish(err, d.rolesPage, r.backTo(rolesPath), "The role is saved.")
	}))
	g.POST(rolesPath+"/:role/delete", handle(func(r request) error {
		return r.finish(d.Teams.DeleteRole(r.ctx, r.who, r.Param("role")), d.rolesPage, r.backTo(rolesPath), "The role is deleted.")
	}))
}

var roleListing = listing[wire.Role]{
	noun: "role", hint: "name or permissions", sort: "role",
	words: func(role wire.Role) []string { return append([]string{role.Name}, role.Permissions...) },
	columns: []column[wire.Role]{
		by("Role", func(role wire.Role) string { return role.Name }),
		{label: "Permissions"},
		by("Users", func(role wire.Role) int { return role.Users }),
		{},
	},
}

// rolesPage fills its form in from the custom role that the query names.
func (d dashboard) rolesPage(r request) (templ.Component, error) {
	roles, err := d.Teams.Roles(r.ctx, r.who)
	var editing wire.Role
	for _, role := range roles {
		if role.Name == r.QueryParam("edit") && !role.BuiltIn {
			editing = role
		}
	}
	return rolesView(roleListing.of(r, rolesPath, roles), editing), err
}
