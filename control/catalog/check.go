package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// Check renders files, or a stored template, for a sample space and has Nomad
// validate and plan the result. Faults are part of the reply, not an error.
func (s *Service) Check(ctx context.Context, who model.Actor, trial wire.Trial) (wire.Preview, error) {
	if err := access.Require(who, access.ManageTemplates); err != nil {
		return wire.Preview{}, err
	}
	if len(trial.Files) == 0 && trial.Template != "" {
		var err error
		if trial.Files, err = s.Files(ctx, who, trial.Template, trial.Version); err != nil {
			return wire.Preview{}, err
		}
	}
	_, preview, err := s.try(ctx, trial)
	return preview, err
}

// try returns the files as they would be stored, and what is found in them.
func (s *Service) try(ctx context.Context, trial wire.Trial) (templates.Files, wire.Preview, error) {
	preview := wire.Preview{Diagnostics: wire.Diagnostics{}, Variables: []wire.Variable{}, Risks: []wire.Risk{}, Volumes: []any{}}
	raw := map[string][]byte{}
	for _, file := range trial.Files {
		if _, twice := raw[file.Path]; twice {
			return nil, preview, wire.FieldErrors{"files": fmt.Sprintf("%q is given twice", file.Path)}
		}
		raw[file.Path] = append([]byte(file.Content), file.Base64...)
	}
	files, found := templates.Import(raw)
	if preview.Diagnostics = append(preview.Diagnostics, found...); found.Failed() {
		return nil, preview, nil
	}
	source, found := templates.Load(files)
	if preview.Diagnostics = append(preview.Diagnostics, found...); source == nil {
		return nil, preview, nil
	}
	preview.Variables = wire.List(source.Variables)
	err := s.trySample(ctx, source, trial, &preview)
	return files, preview, err
}

func (s *Service) trySample(ctx context.Context, source *templates.Template, trial wire.Trial, preview *wire.Preview) error {
	space, err := s.sampleSpace(ctx, source, trial)
	if err != nil {
		return err
	}
	result, err := s.Renderer.Draft(ctx, source, space, render.Options{})
	if refused, isRefusal := errors.AsType[wire.FieldErrors](err); isRefusal && len(trial.Variables) == 0 {
		if preview.Diagnostics = append(preview.Diagnostics, refusedDefaults(source, refused)...); preview.Diagnostics.Failed() {
			return nil
		}
		result, err = s.Renderer.Draft(ctx, source.WithoutRules(), space, render.Options{})
	}
	if err != nil {
		return explainUnrendered(err, trial, preview)
	}
	for _, denied := range result.Denied {
		denied.Severity = wire.Warning
		preview.Diagnostics = append(preview.Diagnostics, denied)
	}
	preview.Risks = wire.List(result.Exposure.Risks)
	if preview.Job, err = result.Job.Encode(); err != nil {
		return err
	}
	for _, volume := range result.Volumes {
		spec, err := render.SpecOf(volume.Volume)
		if err != nil {
			return err
		}
		ref := render.RefOf(volume.Volume)
		if volume.Fate == wire.Created { // its random ID would make each preview differ
			ref.Source = s.Nomad.VolumeSource(volume.Name)
			preview.Job = bytes.ReplaceAll(preview.Job, []byte(volume.Source), bytes.Trim([]byte(render.Encode(ref.Source)), `"`))
		}
		preview.Volumes = append(preview.Volumes, nomad.DescribeVolume(ref, spec))
	}

	findings, err := s.Nomad.Check(ctx, result.Job, []string{space.ID, space.Name})
	for _, fault := range findings.Faults {
		preview.Diagnostics = append(preview.Diagnostics, render.Diagnose(source, wire.Fault, fault))
	}
	for _, warning := range findings.Warnings {
		preview.Diagnostics = append(preview.Diagnostics, render.Diagnose(source, wire.Warning, warning))
	}
	return err
}

func (s *Service) sampleSpace(ctx context.Context, source *templates.Template, trial wire.Trial) (*model.Space, error) {
	template, err := s.DB.Read(ctx).TemplateNamed(names.Fold(trial.Template))
	if errors.Is(err, model.ErrNotFound) {
		template, err = &model.Template{Name: cmp.Or(trial.Template, "sample")}, nil
	}
	if err != nil {
		return nil, err
	}
	variables := source.Samples()
	if len(trial.Variables) > 0 {
		maps.Copy(variables, trial.Variables)
		if variables, err = source.Resolve(variables); err != nil {
			return nil, err
		}
	}
	owner := &model.User{ID: "sampleuser234567", Username: "sample", Email: render.SampleEmail, Timezone: "UTC"}
	return &model.Space{
		ID: "samplespace23456", Name: render.SampleName, Run: 1, Variables: variables,
		OwnerID: &owner.ID, Owner: owner, TemplateID: template.ID, Template: template,
	}, nil
}

// refusedDefaults are the template's own faults, unlike the refusal of a made-up value.
func refusedDefaults(source *templates.Template, refused wire.FieldErrors) (faults wire.Diagnostics) {
	for _, variable := range source.Variables {
		if why := refused[wire.VariableField(variable.Name)]; why != "" && !variable.Required {
			fault := source.LocateVariable(variable.Name)
			fault.Severity, fault.Message = wire.Fault, fmt.Sprintf("the default of variable %q is refused: %s", variable.Name, why)
			faults = append(faults, fault)
		}
	}
	return faults
}

// explainUnrendered turns a failed render into findings, where the template is its cause.
func explainUnrendered(err error, trial wire.Trial, preview *wire.Preview) error {
	var diagnostics wire.Diagnostics
	var refused wire.FieldErrors
	switch {
	case errors.As(err, &diagnostics):
		preview.Diagnostics = append(preview.Diagnostics, diagnostics...)
	case errors.As(err, &refused) && len(trial.Variables) == 0:
		for _, field := range slices.Sorted(maps.Keys(refused)) {
			name := strings.TrimPrefix(field, wire.VariableField(""))
			preview.Diagnostics = append(preview.Diagnostics, wire.Diagnostic{
				Severity: wire.Warning,
				Message:  fmt.Sprintf("the job was not checked, because the sample value of %s was refused: %s", name, refused[field]),
				Hint:     "Give it a default, or check with --var.",
			})
		}
	default:
		return err
	}
	return nil
}
