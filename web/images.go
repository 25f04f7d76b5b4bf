package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) imageRoutes(g *echo.Group) {
	tab := d.templatePage(d.imagesTab)
	g.GET("/templates/:template/images", d.live(tab, anyChange(d.Images.Watch)))
	g.POST("/templates/:template/images/pull", handle(func(r request) error {
		images, err := d.Images.Pull(r.ctx, r.who, r.Param("template"))
		return r.finish(err, tab, imagesURL(images), "")
	}))
	g.POST("/templates/:template/images/remove", handle(func(r request) error {
		images, err := d.Images.Remove(r.ctx, r.who, r.Param("template"))
		return r.finish(err, tab, imagesURL(images), "Nomad removes the images that no task uses, after a few minutes.")
	}))
}

func (d dashboard) imagesTab(r request, template wire.Template) (templ.Component, error) {
	images, err := d.Images.Get(r.ctx, r.who, template.Name)
	return imagesView(template, images, pullListing.of(r, imagesURL(images), images.Nodes)), err
}

var pullListing = listing[wire.NodeImage]{
	noun: "pull", hint: "node, image or progress", sort: "node", live: true,
	words: func(p wire.NodeImage) []string { return []string{p.Node, p.Image, string(p.State), p.Detail} },
	columns: []column[wire.NodeImage]{
		by("Node", func(p wire.NodeImage) string { return p.Node }),
		by("Image", func(p wire.NodeImage) string { return p.Image }),
		by("Progress", func(p wire.NodeImage) wire.ImagesState { return p.State }),
	},
}

func imagesURL(images wire.Images) string { return templateURL(images.Template) + "/images" }

func pulledCount(images wire.Images) (pulled int) {
	for _, node := range images.Nodes {
		if node.State == wire.ImagesPulled {
			pulled++
		}
	}
	return pulled
}

var imageTones = map[wire.ImagesState]ui.Tone{
	wire.ImagesPulling: ui.Warn, wire.ImagesRemoving: ui.Warn, wire.ImagesFailed: ui.Danger, wire.ImagesPulled: ui.Good,
}
