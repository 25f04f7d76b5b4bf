package spaces

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// Create makes a space for the caller. It renders at once, so that a bad value is
// refused now and by name; without Nomad it is refused, and nothing is recorded.
func (s *Service) Create(ctx context.Context, who model.Actor, request wire.NewSpace) (wire.Space, error) {
	space, err := s.newSpace(ctx, who, request)
	if err != nil {
		return wire.Space{}, err
	}
	if request.Start == nil || *request.Start {
		space.Want(model.WantRunning)
	}
	result, err := s.Renderer.Space(ctx, space)
	if err != nil {
		return wire.Space{}, err
	}
	space.Namespace, space.Volumes = result.Namespace, result.Volumes
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		if err := tx.AddSpace(space); err != nil {
			return err
		}
		if err := result.Store(tx, space); err != nil {
			return err
		}
		return tx.Note(space, wire.Requested, fmt.Sprintf("Created from template %s, version %d", space.Template.Name, space.Version))
	})
	if err != nil {
		return wire.Space{}, err
	}
	return s.view(space), nil
}

func (s *Service) newSpace(ctx context.Context, who model.Actor, request wire.NewSpace) (*model.Space, error) {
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
	source, err := s.Renderer.Load(ctx, version)
	if err != nil {
		return nil, err
	}
	space.Variables, err = resolve(source, request.Preset, request.Variables)
	return space, err
}

func resolve(source *templates.Template, preset string, given wire.Values) (wire.Values, error) {
	values := wire.Values{}
	if preset != "" {
		at := slices.IndexFunc(source.Presets, func(p wire.Preset) bool { return p.Name == preset })
		if at < 0 {
			return nil, wire.FieldErrors{"preset": fmt.Sprintf("the template has no preset %q", preset)}
		}
		maps.Copy(values, source.Presets[at].Values)
	}
	maps.Copy(values, given)
	return source.Resolve(values)
}
