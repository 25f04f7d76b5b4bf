package web

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

const (
	groupsPath     = "/groups"
	membersPerCard = 30
)

func (d dashboard) groupRoutes(g *echo.Group) {
	change := func(path, message string, apply func(request) error) {
		g.POST(groupsPath+path, handle(func(r request) error { return r.finish(apply(r), d.groupsPage, r.backTo(groupsPath), message) }))
	}
	g.GET(groupsPath, show(d.groupsPage))
	g.POST(groupsPath, handle(func(r request) error {
		name := r.FormValue("name")
		return r.finish(d.Teams.CreateGroup(r.ctx, r.who, name), d.groupsPage, link(groupsPath, "search", fmt.Sprintf("%.100s", name)), "The group is ready.")
	}))
	change("/:group/delete", "The group is deleted.", func(r request) error { return d.Teams.DeleteGroup(r.ctx, r.who, r.Param("group")) })
	change("/:group/add", "They are in the group.", func(r request) error {
		return d.Teams.AddMember(r.ctx, r.who, r.Param("group"), r.FormValue("user"))
	})
	change("/:group/remove", "They have left the group.", func(r request) error {
		return d.Teams.RemoveMember(r.ctx, r.who, r.Param("group"), r.FormValue("user"))
	})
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
	return groupsView(groupListing.of(r, groupsPath, groups)), err
}
