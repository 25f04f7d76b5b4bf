package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) newSpaceRoutes(g *echo.Group) {
	g.GET("/spaces/new", show(d.newSpacePage))
	g.POST("/spaces/new", handle(d.createSpace))
	g.POST("/spaces/new/cost", show(func(r request) (templ.Component, error) {
		wanted, err := d.typedSpace(r)
		return d.cost(r, wanted), err
	}))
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
	owner     *string  // nil for whoever may not make spaces for others
	cost      templ.Component
}

// newSpacePage asks for a template, and then for the rest. A link may fill in any field.
func (d dashboard) newSpacePage(r request) (templ.Component, error) {
	if err := access.Within(r.who, access.ScopeSpaces); err != nil {
		return nil, err
	}
	if r.FormValue("template") == "" {
		templates, err := d.usableTemplates(r)
		return chooseTemplateView(templateListing(false).of(r, link("/spaces/new", carriedFields(r)...), templates), carriedFields(r)), err
	}
	template, err := d.Catalog.Get(r.ctx, r.who, r.FormValue("template"), r.number("version"))
	if err != nil {
		return nil, err
	}
	form := spaceForm{template: template, version: r.FormValue("version"), preset: template.Preset(r.FormValue("preset"))}
	base := d.valuesLike(r, form.preset)
	form.variables, form.carried = variableFields(template.Variables, base, r.QueryParams()), carriedFields(r)
	suggestion, err := d.suggestName(r, template.Name)
	form.name = cmp.Or(r.QueryParam("name"), suggestion)
	if access.Can(r.who, access.CreateForOthers) {
		form.owner = new(r.QueryParam("owner"))
	}
	form.cost = d.cost(r, requestFor(r, template, base, form.shown(r)))
	return newSpaceView(form), err
}

// shown returns the variables' fields as the page has them.
func (f spaceForm) shown(r request) url.Values {
	if r.Request().Method == http.MethodPost {
		return r.form()
	}
	fields := url.Values{}
	for _, field := range f.variables {
		fields[field.Name] = field.Chosen
		if field.Kind != ui.Checks {
			fields.Set(field.Name, field.Value)
		}
	}
	return fields
}

func (d dashboard) cost(r request, wanted wire.NewSpace) templ.Component {
	estimate, err := d.Spaces.Estimate(r.ctx, r.who, wanted)
	if err != nil {
		return unknownCost(problem.From(err))
	}
	return costView(estimate)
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

func (f spaceForm) presetLinks() []ui.Link {
	to := func(label, preset string) ui.Link {
		address := link("/spaces/new", append([]string{"template", f.template.Name, "version", f.version, "preset", preset}, f.carried...)...)
		return ui.Link{Label: label, URL: address, Current: preset == f.preset.Name}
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
	similar, err := d.Spaces.List(r.ctx, r.who, wire.SpaceQuery{Owner: r.who.Name, Search: stem, Limit: 1000})
	name := stem
	for n := 2; slices.ContainsFunc(similar.Items, func(s wire.Space) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name, err
}

func (d dashboard) createSpace(r request) error {
	wanted, err := d.typedSpace(r)
	if err != nil {
		return r.refuse(err, d.newSpacePage)
	}
	space, err := d.Spaces.Create(r.ctx, r.who, wanted)
	if err == nil && space.Owner != r.who.Name {
		if _, hidden := d.Spaces.Get(r.ctx, r.who, space.ID); hidden != nil {
			return r.finish(nil, d.newSpacePage, "/spaces", "Created "+space.Name+" for "+space.Owner+".")
		}
	}
	return r.finish(err, d.newSpacePage, spaceURL(space), "")
}

func (d dashboard) typedSpace(r request) (wire.NewSpace, error) {
	template, err := d.Catalog.Get(r.ctx, r.who, r.FormValue("template"), r.number("version"))
	if err != nil {
		return wire.NewSpace{}, err
	}
	return requestFor(r, template, d.valuesLike(r, template.Preset(r.FormValue("preset"))), r.form()), nil
}

// requestFor lays the variables' fields over the values that the form started from.
func requestFor(r request, template wire.Template, base wire.Values, fields url.Values) wire.NewSpace {
	wanted := wire.NewSpace{
		Name: r.FormValue("name"), Owner: r.FormValue("owner"), Template: template.Name, Version: r.number("version"),
		Preset: r.FormValue("preset"), Volumes: volumeChoices(r), Variables: changedVariables(template.Variables, base, fields),
	}
	for _, variable := range template.Variables {
		if _, changed := wanted.Variables[variable.Name]; !changed && base[variable.Name] != nil {
			wanted.Variables[variable.Name] = base[variable.Name]
		}
	}
	return wanted
}
