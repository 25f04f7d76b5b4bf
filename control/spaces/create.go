package spaces

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// Create makes a space for the caller. It renders at once, so that a bad value is
// refused now and by name; without Nomad it is refused, and nothing is recorded.
func (s *Service) Create(ctx context.Context, who model.Actor, request wire.NewSpace) (wire.Space, error) {
	return s.retrying(func() (*model.Space, error) { return s.create(ctx, who, request) })
}

func (s *Service) create(ctx context.Context, who model.Actor, request wire.NewSpace) (space *model.Space, err error) {
	var original *model.Space
	if request.Fork != "" {
		if original, err = s.fork(ctx, who, &request); err != nil {
			return nil, err
		}
	}
	if space, err = s.newSpace(ctx, who, request, original); err != nil {
		return nil, err
	}
	if request.Start == nil || *request.Start {
		space.Want(model.WantRunning)
	}
	var options render.Options
	if options.Chosen, err = s.choose(ctx, who, space, request.Volumes); err != nil {
		return nil, err
	}
	result, err := s.Renderer.Space(ctx, space, options)
	if err != nil {
		return nil, err
	}
	space.Namespace = result.Namespace
	return space, s.DB.Change(ctx, who, func(tx *model.Tx) error {
		if err := tx.AddSpace(space); err != nil {
			return err
		}
		if err := result.Store(tx, space); err != nil {
			return err
		}
		return tx.Note(space, wire.Requested, fmt.Sprintf("Created from template %s, version %d", space.Template.Name, space.Version))
	})
}

// newSpace takes its version and values from the original, if it is a fork of one.
func (s *Service) newSpace(ctx context.Context, who model.Actor, request wire.NewSpace, original *model.Space) (*model.Space, error) {
	if request.Template == "" {
		return nil, wire.FieldErrors{"template": "is required"}
	}
	template, version, err := catalog.Find(s.DB.Read(ctx), who, request.Template, request.Version)
	if err != nil {
		return nil, err
	}
	if template.Deprecated != "" {
		return nil, model.Errorf(model.ErrConflict, "template %q takes no new spaces: %s", template.Name, template.Deprecated)
	}
	space := &model.Space{
		ID: model.NewID(), OwnerID: &who.UserID, TemplateID: template.ID, Template: template, Version: version.Number,
		Wanted: model.WantStopped, WantedAt: model.Now(), State: wire.Stopped, Reason: "Not started yet",
	}
	if space.Name, err = names.Space.Check("name", request.Name); err != nil {
		return nil, err
	}
	if space.Owner, err = s.DB.Read(ctx).User(who.UserID); err != nil {
		return nil, err
	}
	given := wire.Values{}
	if original != nil && request.Version == 0 {
		space.Version = original.Version
		maps.Copy(given, original.Variables)
	}
	source, err := s.Renderer.Source(ctx, space)
	if err != nil {
		return nil, err
	}
	space.Schedule = model.Schedule{Policy: source.Schedule, PolicyVersion: space.Version}
	if request.Preset != "" {
		at := slices.IndexFunc(source.Presets, func(preset wire.Preset) bool { return preset.Name == request.Preset })
		if at < 0 {
			return nil, wire.FieldErrors{"preset": fmt.Sprintf("the template has no preset %q", request.Preset)}
		}
		maps.Copy(given, source.Presets[at].Values)
	}
	maps.Copy(given, request.Variables)
	space.Variables, err = source.Resolve(given)
	return space, err
}
