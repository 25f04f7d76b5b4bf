package web

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) newSpaceRoutes(g *echo.Group) {
	g.GET("/spaces/new", show(d.newSpacePage))
	g.POST("/spaces/new", handle(d.createSpace))
}

func newSpaceURL(template string) string { return link("/spaces/new", "template", template) }

func canUse(template wire.Template, mayRunRisks bool) bool {
	return template.Published != 0 && template.Deprecated == "" && (mayRunRisks || !template.AdminOnly)
}

func (d dashboard) usableTemplates(r request) ([]wire.Template, error) {
	all, err := d.Catalog.List(r.ctx, r.who)
	return slices.DeleteFunc(all, func(t wire.Template) bool { return !canUse(t, access.Can(r.who, access.RunRiskyJobs)) }), err
}

type spaceForm struct {
	template  wire.Template
	version   string // empty for the published one
	preset    wire.Preset
	name      string
	variables []ui.Field
	carried   []string // names and values that say which existing data it starts with
}

// newSpacePage asks for a template, and then for the rest. A link may fill in any field.
func (d dashboard) newSpacePage(r request) (templ.Component, error) {
	if r.FormValue("template") == "" {
		templates, err := d.usableTemplates(r)
		return chooseTemplateView(templates, carriedFields(r)), err
	}
	template, err := d.Catalog.Get(r.ctx, r.who, r.FormValue("template"), r.number("version"))
	if err != nil {
		return nil, err
	}
	form := spaceForm{template: template, version: r.FormValue("version"), preset: presetOf(template, r.FormValue("preset"))}
	base := d.valuesLike(r, form.preset)
	form.variables, form.carried = variableFields(template.Variables, base, r.QueryParams()), carriedFields(r)
	suggestion, err := d.suggestName(r, template.Name)
	form.name = cmp.Or(r.QueryParam("name"), suggestion)
	return newSpaceView(form), err
}

// carriedFields is what a volume's page has put in the link, and each step hands on.
func carriedFields(r request) (pairs []string) {
	for _, name := range []string{"volume", "attach", "snapshot", "like"} {
		if value := r.FormValue(name); value != "" {
			pairs = append(pairs, name, value)
		}
	}
	return pairs
}

// valuesLike is what the form starts from: a preset, or else the values of the space that is being forked.
func (d dashboard) valuesLike(r request, preset wire.Preset) wire.Values {
	if r.FormValue("like") == "" || preset.Name != "" {
		return preset.Values
	}
	original, _ := d.Spaces.Get(r.ctx, r.who, r.FormValue("like")) // if it is gone, the defaults will do
	return original.Variables
}

func presetOf(template wire.Template, name string) wire.Preset {
	if at := slices.IndexFunc(template.Presets, func(p wire.Preset) bool { return p.Name == name }); at >= 0 {
		return template.Presets[at]
	}
	return wire.Preset{}
}

func (f spaceForm) presetLinks() []ui.Link {
	to := func(label, preset string) ui.Link {
		url := link("/spaces/new", append([]string{"template", f.template.Name, "version", f.version, "preset", preset}, f.carried...)...)
		return ui.Link{Label: label, URL: url, Current: preset == f.preset.Name}
	}
	links := []ui.Link{to("Defaults", "")}
	for _, preset := range f.template.Presets {
		links = append(links, to(preset.Name, preset.Name))
	}
	return links
}

var notInSpaceName = regexp.MustCompile(`[^a-z0-9]+`)

// suggestName returns the template's name, numbered if the visitor has a space of that name.
func (d dashboard) suggestName(r request, template string) (string, error) {
	stem := strings.Trim(fmt.Sprintf("%.32s", notInSpaceName.ReplaceAllString(template, "-")), "-")
	similar, err := d.Spaces.List(r.ctx, r.who, wire.SpaceQuery{Search: stem, Limit: 1000})
	name := stem
	for n := 2; slices.ContainsFunc(similar.Items, func(s wire.Space) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name, err
}

func (d dashboard) createSpace(r request) error {
	wanted := wire.NewSpace{
		Name: r.FormValue("name"), Template: r.FormValue("template"), Version: r.number("version"), Preset: r.FormValue("preset"),
		Volumes: volumeChoices(r),
	}
	template, err := d.Catalog.Get(r.ctx, r.who, wanted.Template, wanted.Version)
	if err != nil {
		return err
	}
	base := d.valuesLike(r, presetOf(template, wanted.Preset))
	wanted.Variables = changedVariables(template.Variables, base, r.form())
	for _, variable := range template.Variables {
		if _, changed := wanted.Variables[variable.Name]; !changed && base[variable.Name] != nil {
			wanted.Variables[variable.Name] = base[variable.Name]
		}
	}
	space, err := d.Spaces.Create(r.ctx, r.who, wanted)
	return r.finish(err, d.newSpacePage, spaceURL(space), "")
}
