package web

import (
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/starters"
	"github.com/yurt-spaces/yurt/web/stream"
)

const spacesPerPage = 50

func (d dashboard) spaceListRoutes(g *echo.Group) {
	g.GET("/spaces", d.live(d.spaceListPage, func(r request, _ stream.Events) (<-chan struct{}, error) {
		return d.Spaces.Watch(r.ctx, r.who), nil
	}))
}

type spaceList struct {
	wire.Page[wire.Space]
	query         wire.SpaceQuery
	needsPassword bool
	templates     []wire.Template // read only when there is no space to show
}

func (d dashboard) spaceListPage(r request) (templ.Component, error) {
	me, err := d.Accounts.Me(r.ctx, r.who)
	if err != nil {
		return nil, err
	}
	list := spaceList{needsPassword: !me.HasPassword, query: wire.SpaceQuery{
		All: r.QueryParam("all") != "", Search: r.QueryParam("search"), Cursor: r.QueryParam("cursor"), Limit: spacesPerPage,
	}}
	if list.Page, err = d.Spaces.List(r.ctx, r.who, list.query); err == nil && len(list.Items) == 0 {
		list.templates, err = d.usableTemplates(r)
	}
	return spaceListView(list), err
}

func (l spaceList) url(all bool, cursor string) string {
	if all {
		return link("/spaces", "all", "true", "search", l.query.Search, "cursor", cursor)
	}
	return link("/spaces", "search", l.query.Search, "cursor", cursor)
}

func (l spaceList) hasShell() bool {
	return slices.ContainsFunc(l.templates, func(t wire.Template) bool { return t.Name == starters.ShellName })
}
