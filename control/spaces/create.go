package spaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// ErrNameTaken is the kind of the conflict over a new space's name. Its text goes on from "name".
var ErrNameTaken = model.Errorf(model.ErrConflict, "is taken by another space")

// Create claims a warm space if one fits, or else makes one. That renders at once, so that a
// bad value is refused now and by name; without Nomad it is refused, and nothing is recorded.
func (s *Service) Create(ctx context.Context, who model.Actor, request wire.NewSpace) (wire.Space, error) {
	if err := access.Within(who, access.ScopeSpaces); err != nil {
		return wire.Space{}, err
	}
	owner, err := ownerFor(s.DB.Read(ctx), who, request.Owner)
	if err != nil {
		return wire.Space{}, err
	}
	if request.IdempotencyKey != "" {
		return s.createOnce(ctx, who, owner, request)
	}
	return s.retrying(who, func() (*model.Space, error) { return s.create(ctx, who, owner, request, nil) })
}

// ownerFor finds whom a space is made for. An empty name is the caller.
func ownerFor(q model.Queries, who model.Actor, name string) (*model.User, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	if name = names.Fold(name); name == "" || name == who.Name {
		return q.User(who.UserID)
	}
	if err := access.Require(who, access.CreateForOthers); err != nil {
		return nil, err
	}
	owner, err := q.UserNamed(name)
	if errors.Is(err, model.ErrNotFound) {
		return nil, wire.FieldErrors{"owner": "is not the name of a user"}
	}
	if err != nil {
		return nil, err
	}
	// The job runs with its owner's rights, on values that the caller chose.
	return owner, access.Outranks(q, who, owner)
}

// A spaceWrite stores a new space.
type spaceWrite func(*model.Tx) (*model.Space, error)

func (s *Service) create(ctx context.Context, who model.Actor, owner *model.User, request wire.NewSpace, key *model.CreateKey) (*model.Space, error) {
	refuse := func(err error) (*model.Space, error) {
		return nil, withNameFault(err, checkName(s.DB.Read(ctx), owner, request.Name))
	}
	within := func(write spaceWrite) error {
		return s.DB.Change(ctx, who, func(tx *model.Tx) error {
			if err := checkName(tx.Queries, owner, request.Name); err != nil {
				return err
			}
			space, err := write(tx)
			if err != nil || key == nil {
				return err
			}
			key.SpaceID = space.ID
			return tx.AddCreateKey(key)
		})
	}
	wanted, err := s.describe(ctx, who, owner, request)
	if err != nil {
		return refuse(err)
	}
	if space, err := s.claim(ctx, wanted, within); !errors.Is(err, errNoneWarm) {
		return space, err
	}
	result, err := s.renderNew(ctx, wanted)
	if err != nil {
		return refuse(err)
	}
	return wanted.space, within(func(tx *model.Tx) (*model.Space, error) { return wanted.space, add(tx, wanted.space, result) })
}

func add(tx *model.Tx, space *model.Space, result *render.Result) error {
	if err := tx.AdmitSpace(space); err != nil {
		return err
	}
	if err := tx.AddSpace(space); err != nil {
		return err
	}
	if err := result.Store(tx, space); err != nil {
		return err
	}
	return tx.Note(space, wire.Requested, origin(space))
}

func origin(space *model.Space) string {
	return fmt.Sprintf("Created from template %s, version %d", space.Template.Name, space.Version)
}

func checkName(q model.Queries, owner *model.User, name string) error {
	name, err := names.Space.Check("name", name)
	if err != nil {
		return err
	}
	if taken, err := q.HasSpaceNamed(owner.ID, name); taken || err != nil {
		return cmp.Or(err, model.Errorf(ErrNameTaken, "there is already a space named %q", name))
	}
	return nil
}

// withNameFault adds what is wrong with the name to the other refused fields, so that one try shows them all.
func withNameFault(err, nameErr error) error {
	faults, refusesFields := errors.AsType[wire.FieldErrors](err)
	if !refusesFields {
		return err
	}
	if errors.Is(nameErr, ErrNameTaken) {
		faults["name"] = ErrNameTaken.Error()
	} else if more, ok := errors.AsType[wire.FieldErrors](nameErr); ok {
		maps.Copy(faults, more)
	}
	return faults
}

// draft is the space that a request describes, before it is rendered or claimed.
type draft struct {
	space  *model.Space
	source *templates.Template
	chosen map[string]render.Use
}

// describe leaves a bad name for checkName to refuse.
func (s *Service) describe(ctx context.Context, who model.Actor, owner *model.User, request wire.NewSpace) (wanted draft, err error) {
	var original *model.Space
	if request.Fork != "" {
		if original, err = s.fork(ctx, who, &request); err != nil {
			return wanted, err
		}
	}
	if wanted.space, wanted.source, err = s.newSpace(ctx, who, owner, request, original); err != nil {
		return wanted, err
	}
	if request.Start == nil || *request.Start {
		wanted.space.Want(model.WantRunning)
	}
	wanted.chosen, err = s.choose(ctx, who, wanted.space, request.Volumes)
	return wanted, err
}

func (s *Service) renderNew(ctx context.Context, wanted draft) (*render.Result, error) {
	result, err := s.Renderer.Space(ctx, wanted.space, render.Options{Chosen: wanted.chosen})
	if err != nil {
		return nil, err
	}
	wanted.space.Namespace = result.Namespace
	// A space that is made wholly from existing data has what the prepare script would make.
	wanted.space.Prepared = len(wanted.chosen) > 0 && !result.StartsEmpty() && result.Setup.Prepare().Text != ""
	return result, nil
}

// draftSpace renders the space that a request describes.
func (s *Service) draftSpace(ctx context.Context, who model.Actor, owner *model.User, request wire.NewSpace) (*model.Space, *render.Result, error) {
	wanted, err := s.describe(ctx, who, owner, request)
	if err != nil {
		return nil, nil, err
	}
	result, err := s.renderNew(ctx, wanted)
	return wanted.space, result, err
}

// newSpace takes its version and values from the original, if it is a fork of one.
func (s *Service) newSpace(ctx context.Context, who model.Actor, owner *model.User, request wire.NewSpace, original *model.Space) (*model.Space, *templates.Template, error) {
	if request.Template == "" {
		return nil, nil, wire.FieldErrors{"template": "is required"}
	}
	template, version, err := catalog.Find(s.DB.Read(ctx), who, request.Template, request.Version)
	if err != nil {
		return nil, nil, err
	}
	if err := access.UseTemplate(who, template, template.Published); err != nil {
		return nil, nil, err
	}
	if template.Deprecated != "" {
		return nil, nil, model.Errorf(model.ErrConflict, "template %q takes no new spaces: %s", template.Name, template.Deprecated)
	}
	space := &model.Space{
		ID: model.NewID(), OwnerID: &owner.ID, Owner: owner, TemplateID: template.ID, Template: template, Version: version.Number,
		Wanted: model.WantStopped, WantedAt: model.Now(), State: wire.Stopped, Reason: "Not started yet",
	}
	if space.Name, err = names.Space.Check("name", request.Name); err != nil {
		space.Name = "unnamed"
	}
	given := wire.Values{}
	if original != nil && request.Version == 0 {
		space.Version = original.Version
		maps.Copy(given, original.Variables)
	}
	source, err := s.Renderer.Source(ctx, space)
	if err != nil {
		return nil, nil, err
	}
	space.Schedule = model.Schedule{Policy: source.Schedule, PolicyVersion: space.Version}
	preset, err := PresetValues(source, request.Preset)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(given, preset)
	maps.Copy(given, request.Variables)
	space.Variables, err = source.Resolve(given)
	return space, source, err
}

// PresetValues returns the values of one of a template's presets, or with "" none.
func PresetValues(source *templates.Template, name string) (wire.Values, error) {
	if name == "" {
		return nil, nil
	}
	at := slices.IndexFunc(source.Presets, func(preset wire.Preset) bool { return preset.Name == name })
	if at < 0 {
		return nil, wire.FieldErrors{"preset": fmt.Sprintf("the template has no preset %q", name)}
	}
	return source.Presets[at].Values, nil
}
