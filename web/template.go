package web

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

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

func (d dashboard) previewTab(r request, template wire.Template) (templ.Component, error) {
	preview, err := d.Catalog.Check(r.ctx, r.who, wire.Trial{Template: template.Name, Version: template.Version})
	return previewView(template, preview), err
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

// readableJSON indents a value, without the unset fields that make up most of Nomad's JSON.
func readableJSON(value any) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return "", err
	}
	dropNulls(tree)
	// A volume's own fields are never null, and most are only set by Nomad.
	if fields, ok := tree.(map[string]any); ok {
		maps.DeleteFunc(fields, func(_ string, field any) bool { return field == "" || field == false || field == json.Number("0") })
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(tree)
	return text.String(), err
}

func dropNulls(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, child any) bool {
			dropNulls(child)
			return child == nil
		})
	case []any:
		for _, child := range node {
			dropNulls(child)
		}
	}
}
