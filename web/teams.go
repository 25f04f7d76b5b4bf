package web

import (
	"context"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const (
	groupsPath = "/groups"
	rolesPath  = "/roles"

	membersPerCard = 30
)

func (d dashboard) teamRoutes(g *echo.Group) {
	post := func(path string, from page, back, message string, change func(request) error) {
		g.POST(path, handle(func(r request) error { return r.finish(change(r), from, r.backTo(back), message) }))
	}
	move := func(move func(context.Context, model.Actor, string, string) error) func(request) error {
		return func(r request) error { return move(r.ctx, r.who, r.Param("group"), r.FormValue("user")) }
	}
	g.GET(groupsPath, show(d.groupsPage))
	post(groupsPath, d.groupsPage, groupsPath, "The group is ready.", func(r request) error {
		return d.Teams.CreateGroup(r.ctx, r.who, r.FormValue("name"))
	})
	post(groupsPath+"/:group/delete", d.groupsPage, groupsPath, "The group is deleted.", func(r request) error {
		return d.Teams.DeleteGroup(r.ctx, r.who, r.Param("group"))
	})
	post(groupsPath+"/:group/add", d.groupsPage, groupsPath, "They are in the group.", move(d.Teams.AddMember))
	post(groupsPath+"/:group/remove", d.groupsPage, groupsPath, "They have left the group.", move(d.Teams.RemoveMember))

	g.GET(rolesPath, show(d.rolesPage))
	post(rolesPath, d.rolesPage, rolesPath, "The role is saved.", func(r request) error {
		return d.Teams.SetRole(r.ctx, r.who, r.FormValue("name"), wire.RoleEdit{Permissions: r.form()["permissions"]})
	})
	post(rolesPath+"/:role/delete", d.rolesPage, rolesPath, "The role is deleted.", func(r request) error {
		return d.Teams.DeleteRole(r.ctx, r.who, r.Param("role"))
	})
	g.POST("/volumes/:volume/groups", handle(func(r request) error {
		_, err := d.Volumes.Restrict(r.ctx, r.who, r.Param("volume"), r.onlyFor())
		return r.finish(err, d.groupsPage, groupsPath, "The groups are saved.")
	}))
}

func (r request) onlyFor() wire.OnlyFor { return wire.OnlyFor{Groups: lines(r.text("groups"))} }

func groupURL(group wire.Group) string { return groupsPath + "/" + url.PathEscape(group.Name) }

var groupListing = listing[wire.Group]{
	noun: "group", hint: "name or members", sort: "name", perPage: 10, tiles: true,
	words: func(g wire.Group) []string { return append([]string{g.Name}, g.Members...) },
	columns: []column[wire.Group]{
		by("Name", func(g wire.Group) string { return g.Name }),
		by("Members", func(g wire.Group) int { return len(g.Members) }),
	},
}

// shownMembers are those whom a search finds, as far as a card has room.
func shownMembers(group wire.Group, search string) []string {
	found := slices.DeleteFunc(slices.Clone(group.Members), func(member string) bool { return !matches(search, group.Name, member) })
	return found[:min(len(found), membersPerCard)]
}

func (d dashboard) groupsPage(r request) (templ.Component, error) {
	groups, err := d.Teams.Groups(r.ctx, r.who)
	if err != nil {
		return nil, err
	}
	volumes, err := d.Volumes.List(r.ctx, r.who, false)
	return groupsView(groupListing.of(r, groupsPath, groups), volumes), err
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
	return rolesView(roles, editing), err
}
