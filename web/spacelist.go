package web

import (
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates/starters"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) spaceListRoutes(g *echo.Group) {
	g.GET("/spaces", d.live(d.spaceListPage, func(r request, _ stream.Events) (<-chan struct{}, error) {
		return d.Spaces.Watch(r.ctx, r.who), nil
	}))
}

var spaceListing = listing[wire.Space]{
	noun: "space", hint: "name, owner or template", sort: "name", live: true,
	columns: []column[wire.Space]{
		inDatabase[wire.Space]("Name"), inDatabase[wire.Space]("State"), inDatabase[wire.Space]("Template"), inDatabase[wire.Space]("Last used"), {},
	},
}

type spaceList struct {
	listed[wire.Space]
	query         wire.SpaceQuery
	needsPassword bool
	unusedAfter   string          // read only for a list of unused spaces
	templates     []wire.Template // read only when there is no space to show
}

func (d dashboard) spaceListPage(r request) (templ.Component, error) {
	needsPassword, err := d.needsPassword(r)
	if err != nil {
		return nil, err
	}
	list := spaceList{needsPassword: needsPassword, query: wire.SpaceQuery{
		All: r.QueryParam("all") != "", Search: r.QueryParam("search"), Limit: rowsPerPage,
		Outdated: r.QueryParam("only") == "outdated", Unused: r.QueryParam("only") == "unused",
		Owner: r.QueryParam("owner"), Template: r.QueryParam("template"), State: wire.State(r.QueryParam("state")),
		Node: r.QueryParam("node"), Pool: r.QueryParam("pool"),
	}}
	list.query.All = list.query.All || list.query.Owner != "" && access.SeesAll(r.who)
	if list.query.Unused {
		period, err := d.Schedules.UnusedPeriod(r.ctx, r.who)
		if err != nil {
			return nil, err
		}
		list.unusedAfter = period.After
	}
	if list.listed, err = d.pageOfSpaces(r, list.address(), list.query); err == nil && len(list.rows) == 0 {
		list.templates, err = d.usableTemplates(r)
	}
	return spaceListView(list), err
}

func (d dashboard) pageOfSpaces(r request, address string, query wire.SpaceQuery) (listed[wire.Space], error) {
	list, page := spaceListing.read(r, address)
	by, descending := strings.CutPrefix(list.Sort, "-")
	rows, more, err := d.Spaces.ListInOrder(r.ctx, r.who, query, model.SpaceOrder{By: by, Descending: descending, Skip: (page - 1) * query.Limit})
	list.Number(page, query.Limit, more)
	list.Shown = len(rows)
	return listed[wire.Space]{list, rows}, err
}

// only names the list's filter, if it has one.
func (l spaceList) only() string {
	switch {
	case l.query.Outdated:
		return "outdated"
	case l.query.Unused:
		return "unused"
	}
	return ""
}

// address has the list's filters.
func (l spaceList) address() string {
	q := l.query
	pairs := []string{"only", l.only(), "template", q.Template, "state", string(q.State), "node", q.Node, "pool", q.Pool}
	if q.All {
		pairs = append(pairs, "all", "true", "owner", q.Owner)
	}
	return link("/spaces", pairs...)
}

// narrowed reports whether any of the further filters is set.
func (l spaceList) narrowed() bool {
	return l.query.Owner+l.query.Template+string(l.query.State)+l.query.Node+l.query.Pool != ""
}

var spaceStates = []wire.State{wire.Running, wire.Starting, wire.Stopping, wire.Stopped, wire.Failed, wire.Deleting}

func (l spaceList) filters() []ui.Link {
	filter := func(label, only string) ui.Link {
		return ui.Link{Label: label, URL: l.With("only", only), Current: only == l.only()}
	}
	return []ui.Link{filter("All", ""), filter("Outdated", "outdated"), filter("Unused", "unused")}
}

func (l spaceList) hasShell() bool {
	return slices.ContainsFunc(l.templates, func(t wire.Template) bool { return t.Name == starters.ShellName })
}
