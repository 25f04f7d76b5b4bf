package web

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/ui"
)

// templateTabs are the pages that a template has for admins. Each URL goes on from the template's own.
var templateTabs = []ui.Link{
	{Label: "Overview", URL: ""},
	{Label: "Preview", URL: "/preview"},
	{Label: "Warm pool", URL: "/pool"},
	{Label: "Images", URL: "/images"},
	{Label: "History", URL: "/history"},
	{Label: "Settings", URL: "/settings"},
}

// templateTabsFor leaves the preview out for those who may only look, since it has Nomad plan a job.
func templateTabsFor(ctx context.Context) []ui.Link {
	return slices.DeleteFunc(slices.Clone(templateTabs), func(tab ui.Link) bool {
		return tab.URL == "/preview" && !ui.Can(ctx, access.ManageTemplates)
	})
}

func (d dashboard) templateRoutes(g *echo.Group) {
	g.GET("/templates/:template", show(d.templatePage(overviewTab)))
	g.GET("/templates/:template/preview", show(d.templatePage(d.previewTab)))
	g.GET("/templates/:template/export", handle(d.exportTemplate))
}

// templatePage makes a page of one of a template's tabs, which draws itself inside templateLayout.
func (d dashboard) templatePage(tab func(request, wire.Template) (templ.Component, error)) page {
	return func(r request) (templ.Component, error) {
		template, err := d.Catalog.Get(r.ctx, r.who, r.Param("template"), r.number("version"))
		if err != nil {
			return nil, err
		}
		return tab(r, template)
	}
}

func overviewTab(_ request, template wire.Template) (templ.Component, error) {
	return overviewView(template), nil
}

func (d dashboard) exportTemplate(r request) error {
	template, err := d.Catalog.Get(r.ctx, r.who, r.Param("template"), r.number("version"))
	if err != nil {
		return err
	}
	files, err := d.Catalog.Files(r.ctx, r.who, template.Name, template.Version)
	if err != nil {
		return err
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, file := range files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: template.Name + "/" + file.Path, Method: zip.Deflate, Modified: template.UpdatedAt})
		if err == nil {
			_, err = io.WriteString(entry, file.Content)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	r.Response().Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-v%d.zip"`, template.Name, template.Version))
	return r.Blob(http.StatusOK, "application/zip", zipped.Bytes())
}
