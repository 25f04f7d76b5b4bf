package web

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) updateRoutes(g *echo.Group) {
	g.GET("/spaces/:space/update", show(d.spacePage(d.linkedUpdateTab)))
	g.GET("/spaces/:space/variables", show(d.spacePage(d.variablesTab)))
	g.POST("/spaces/:space/variables", handle(d.previewVariables))
	g.POST("/spaces/:space/update", handle(d.updateSpace))
	g.POST("/spaces/:space/rollback", handle(func(r request) error {
		space, err := d.Spaces.Update(r.ctx, r.who, r.Param("space"), wire.Update{Rollback: true})
		return r.finish(err, d.spacePage(d.detailsTab), spaceURL(space), "")
	}))
}

// volumeChoices reads the existing data that a link or a form names for one of a template's volumes.
func volumeChoices(r request) map[string]wire.VolumeChoice {
	if r.FormValue("volume") == "" {
		return nil
	}
	return map[string]wire.VolumeChoice{
		r.FormValue("volume"): {Volume: r.FormValue("attach"), Snapshot: r.FormValue("snapshot"), Adopt: r.FormValue("adopt")},
	}
}

// linkedUpdate is the update that a link describes. One that is about a volume stays on its version.
func linkedUpdate(r request) wire.Update {
	volumes := volumeChoices(r)
	return wire.Update{KeepVersion: r.FormValue("keep_version") != "" || volumes != nil, Volumes: volumes}
}

// linkedUpdateTab shows a plan, or first the form if the new version has no use for the values as they are.
func (d dashboard) linkedUpdateTab(r request, space wire.Space) (templ.Component, error) {
	update := linkedUpdate(r)
	view, err := d.planTab(r, space, update)
	if faults, ok := errors.AsType[wire.FieldErrors](err); ok && !update.KeepVersion {
		form, err := d.variablesForm(r, space, update)
		form.faults = faults
		return variablesView(space, form), err
	}
	return view, err
}

// plan is the page that says what an update would do.
func (d dashboard) plan(update wire.Update) page {
	return d.spacePage(func(r request, space wire.Space) (templ.Component, error) { return d.planTab(r, space, update) })
}

func (d dashboard) planTab(r request, space wire.Space, update wire.Update) (templ.Component, error) {
	plan, err := d.Spaces.Preview(r.ctx, r.who, space.ID, update)
	if err != nil {
		return nil, err
	}
	update.Previewed = plan.Digest
	encoded, err := json.Marshal(update)
	return planView(space, plan, update, string(encoded)), err
}

// updateSpace carries out the update that was previewed. If that is refused, it shows what would happen now.
func (d dashboard) updateSpace(r request) error {
	var update wire.Update
	if json.Unmarshal([]byte(r.FormValue("update")), &update) != nil || update.Previewed == "" {
		return model.Errorf(model.ErrInvalid, "the form holds no previewed update")
	}
	space, err := d.Spaces.Update(r.ctx, r.who, r.Param("space"), update)
	return r.finish(err, d.plan(update), spaceURL(space), "The update is accepted.")
}

// variablesForm is the form for the variables of the version that an update leads to.
type variablesForm struct {
	version     int
	keepVersion bool
	variables   []wire.Variable
	fields      []ui.Field
	faults      wire.FieldErrors
}

func (d dashboard) variablesForm(r request, space wire.Space, update wire.Update) (form variablesForm, err error) {
	form.version, form.variables, err = d.Spaces.Variables(r.ctx, r.who, space.ID, update)
	form.keepVersion, form.fields = update.KeepVersion, variableFields(form.variables, space.Variables, nil)
	return form, err
}

func (d dashboard) variablesTab(r request, space wire.Space) (templ.Component, error) {
	form, err := d.variablesForm(r, space, linkedUpdate(r))
	return variablesView(space, form), err
}

func (d dashboard) previewVariables(r request) error {
	space, err := d.Spaces.Get(r.ctx, r.who, r.Param("space"))
	if err != nil {
		return r.refuse(err, d.spacePage(d.variablesTab))
	}
	update := linkedUpdate(r)
	form, err := d.variablesForm(r, space, update)
	if err != nil {
		return err
	}
	if strconv.Itoa(form.version) != r.FormValue("for_version") {
		// Fields that the form did not have would read as emptied.
		again := link(spaceURL(space)+"/variables", "keep_version", r.FormValue("keep_version"))
		return r.finish(nil, nil, again, "The version changed meanwhile. Please fill this in again.")
	}
	update.Variables = changedVariables(form.variables, space.Variables, r.form())
	if err := r.show(d.plan(update)); err != nil {
		return r.refuse(err, d.spacePage(d.variablesTab))
	}
	return nil
}
