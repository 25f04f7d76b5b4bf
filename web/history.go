package web

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

func (d dashboard) historyRoutes(g *echo.Group) {
	history := d.templatePage(d.historyTab)
	g.GET("/templates/:template/history", show(history))
	g.POST("/templates/:template/publish/:number", handle(func(r request) error {
		var number int
		if err := echo.PathParamsBinder(r).MustInt("number", &number).BindError(); err != nil {
			return echo.ErrNotFound
		}
		template, err := d.Catalog.Publish(r.ctx, r.who, r.Param("template"), number)
		return r.finish(err, history, templateURL(template.Name)+"/history", fmt.Sprintf("New spaces now get version %d.", number))
	}))
}

type history struct {
	template wire.Template
	versions []wire.Version // newest first
	list     listed[wire.Version]
	from, to int
	diff     string
}

// historyTab lists the versions and compares two: unless asked otherwise, the newest and the one before it.
func (d dashboard) historyTab(r request, template wire.Template) (templ.Component, error) {
	versions, err := d.Catalog.Versions(r.ctx, r.who, template.Name)
	if err != nil {
		return nil, err
	}
	h := history{template: template, versions: versions, to: cmp.Or(r.number("to"), versions[0].Number)}
	h.list = versionListing.of(r, templateURL(template.Name)+"/history", versions)
	h.from = cmp.Or(r.number("from"), max(h.to-1, 1))
	h.diff, err = d.Catalog.Diff(r.ctx, r.who, template.Name, h.from, h.to)
	return historyView(h), err
}

var versionListing = listing[wire.Version]{
	noun: "version", hint: "number, message or author", sort: "-version", perPage: 20,
	words:   func(v wire.Version) []string { return []string{strconv.Itoa(v.Number), v.Message, v.Author} },
	columns: []column[wire.Version]{by("Version", func(v wire.Version) int { return v.Number }), {label: "Change"}, {label: "Saved"}, {}},
}
