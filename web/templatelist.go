package web

import (
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
)

// No template is named "-", so the paths under it are free for other pages.
const (
	importPath   = "/templates/-/import"
	editorPath   = "/templates/-/editor"
	checkPath    = "/templates/-/check"
	startersPath = "/templates/-/starters/"
)

func (d dashboard) templateListRoutes(g *echo.Group) {
	g.GET("/templates", d.live(d.templateListPage, anyChange(d.Catalog.Watch)))
	g.POST(startersPath+":starter", handle(func(r request) error {
		imported, err := d.Catalog.InstallStarter(r.ctx, r.who, r.Param("starter"), "")
		return r.finishImport(imported, err, d.templateListPage)
	}))
}

func templateURL(name string) string { return "/templates/" + name }

func (d dashboard) templateListPage(r request) (templ.Component, error) {
	templates, err := d.Catalog.List(r.ctx, r.who)
	var starters []wire.Starter
	if err == nil && access.Can(r.who, access.ManageTemplates) {
		starters, err = d.Catalog.Starters(r.ctx, r.who)
	}
	return templateListView(templateListing(true).of(r, "/templates", templates), slices.DeleteFunc(starters, func(s wire.Starter) bool { return s.Installed })), err
}

func templateListing(live bool) listing[wire.Template] {
	return listing[wire.Template]{
		noun: "template", hint: "name or description", sort: "name", perPage: 48, tiles: true, live: live,
		words: func(t wire.Template) []string { return []string{t.Name, t.Description} },
		columns: []column[wire.Template]{
			by("Name", func(t wire.Template) string { return t.Name }),
			by("Spaces", func(t wire.Template) int { return t.Spaces }),
			byTime("Changed", func(t wire.Template) time.Time { return t.UpdatedAt }),
		},
	}
}
