package web

import (
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/pools"
	"github.com/yurt-spaces/yurt/web/ui"
)

const defaultsLabel = "The defaults"

func (d dashboard) poolRoutes(g *echo.Group) {
	g.GET("/templates/:template/pool", d.live(d.templatePage(d.poolTab), anyChange(d.Pools.Watch)))
	g.POST("/templates/:template/pool", handle(d.resizePool))
}

func (d dashboard) poolTab(r request, template wire.Template) (templ.Component, error) {
	kept, err := d.Pools.List(r.ctx, r.who, template.Name)
	return poolView(template, kept, pools.MayResize(r.who) == nil), err
}

func (d dashboard) resizePool(r request) error {
	name := r.Param("template")
	size, err := strconv.Atoi(strings.TrimSpace(r.FormValue("size")))
	if err != nil {
		size = -1 // refused with the range that is allowed, where 0 would empty the pool
	}
	_, err = d.Pools.Resize(r.ctx, r.who, name, wire.PoolSize{Preset: r.FormValue("preset"), Size: size})
	return r.finish(err, d.templatePage(d.poolTab), poolURL(name), "The pool's size is saved.")
}

func poolURL(template string) string { return templateURL(template) + "/pool" }

func poolChoices(template wire.Template) []ui.Option {
	options := []ui.Option{{Label: defaultsLabel}}
	for _, preset := range template.Presets {
		options = append(options, ui.Option{Value: preset.Name, Label: "Preset " + preset.Name})
	}
	return options
}
