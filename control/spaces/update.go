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
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/volumes"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// update is a change to a space that has been rendered and found sound, but not made.
type update struct {
	before, after *model.Space
	result        *render.Result
	plan          wire.Plan
}

// Preview says what Update would do, or why it would be refused. It changes nothing.
func (s *Service) Preview(ctx context.Context, who model.Actor, ref string, request wire.Update) (wire.Plan, error) {
	u, err := s.prepare(ctx, who, ref, request)
	if err != nil || !u.plan.Changes {
		return u.plan, err
	}
	// The quota and a suspension are checked by the writes, so they are made and rolled back.
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return cmp.Or(u.store(tx), errRehearsed) }); errors.Is(err, model.ErrForbidden) {
		return u.plan, err
	}
	return u.plan, nil
}

var errRehearsed = errors.New("only a rehearsal")

// Update moves a space to another version, other values or other volumes. One that runs or has failed starts afresh.
func (s *Service) Update(ctx context.Context, who model.Actor, ref string, request wire.Update) (wire.Space, error) {
	return s.retrying(who, func() (*model.Space, error) {
		u, err := s.prepare(ctx, who, ref, request)
		if err == nil && request.Previewed != "" && request.Previewed != u.plan.Digest {
			return nil, model.Errorf(model.ErrConflict, "the space or its template has changed since the preview, so nothing was done; look at the update again")
		}
		if err != nil || !u.plan.Changes {
			return u.before, err
		}
		return u.after, s.DB.Change(ctx, who, u.store)
	})
}

// store leaves the launch as that of the old run, which has yet to shut down.
func (u update) store(tx *model.Tx) error {
	if u.plan.Restarts {
		u.after.Want(model.WantRunning)
	}
	u.after.Prepared = u.after.Prepared && !u.result.StartsEmpty()
	if err := tx.SaveSpace(u.after); err != nil {
		return err
	}
	if err := tx.ReserveFor(u.after, u.result.Job.Cost()); err != nil {
		return err
	}
	return errors.Join(u.result.StoreVolumes(tx, u.after), tx.Note(u.after, wire.Requested, summary(u.plan)))
}

// Restore puts a copy of a snapshot in the place of the volume that it was taken of, which is detached and kept.
func (s *Service) Restore(ctx context.Context, who model.Actor, snapshotID string) (wire.Space, error) {
	_, volume, err := volumes.FindSnapshot(s.DB.Read(ctx), who, access.Manage, snapshotID)
	if err != nil {
		return wire.Space{}, err
	}
	if volume.Scope != wire.PerSpace {
		return wire.Space{}, model.Errorf(model.ErrConflict, "volume %q serves many spaces; restore it through the volume", volume.Name)
	}
	if _, err := Find(s.DB.Read(ctx), who, access.Manage, volume.SpaceID()); errors.Is(err, model.ErrNotFound) {
		return wire.Space{}, model.Errorf(model.ErrConflict, "the space of volume %q is gone; fork a new one from the snapshot instead", volume.Name)
	}
	choice := map[string]wire.VolumeChoice{volume.Name: {Snapshot: snapshotID}}
	return s.Update(ctx, who, volume.SpaceID(), wire.Update{KeepVersion: true, Volumes: choice})
}

// Variables returns the version that an update leads to, and the variables that the update may set.
func (s *Service) Variables(ctx context.Context, who model.Actor, ref string, request wire.Update) (int, []wire.Variable, error) {
	space, err := findLiving(s.DB.Read(ctx), who, ref)
	if err != nil {
		return 0, nil, err
	}
	if err := s.retarget(ctx, who, space, request); err != nil {
		return 0, nil, err
	}
	source, err := s.Renderer.Source(ctx, space)
	if err != nil {
		return 0, nil, err
	}
	fixed := func(variable wire.Variable) bool { return variable.Immutable && space.Variables[variable.Name] != nil }
	return space.Version, slices.DeleteFunc(slices.Clone(source.Variables), fixed), nil
}

func (s *Service) prepare(ctx context.Context, who model.Actor, ref string, request wire.Update) (u update, err error) {
	if u.before, err = findLiving(s.DB.Read(ctx), who, ref); err != nil {
		return u, err
	}
	u.after = new(*u.before)
	if err := s.retarget(ctx, who, u.after, request); err != nil {
		return u, err
	}
	source, err := s.Renderer.Source(ctx, u.after)
	if err != nil {
		return u, err
	}
	carried := u.after.Variables
	if u.after.Variables, err = carryOver(source, carried, request.Variables); err != nil {
		return u, err
	}
	options := render.Options{Grow: true, ByUnprivileged: access.Vouch(who) != nil}
	if options.Chosen, err = s.choose(ctx, who, u.after, request.Volumes); err != nil {
		return u, err
	}
	if u.result, err = s.Renderer.Space(ctx, u.after, options); err != nil {
		return u, err
	}
	if err := s.checkSizes(ctx, source, u, carried); err != nil {
		return u, err
	}
	u.plan = s.plan(ctx, u)
	return u, nil
}

// retarget sets the version that a request leads to, and the values to carry there.
func (s *Service) retarget(ctx context.Context, who model.Actor, space *model.Space, request wire.Update) error {
	switch {
	case request.Rollback && space.RanVersion == 0:
		return model.Errorf(model.ErrConflict, "space %q has never run, so there is nothing to return to", space.Name)
	case request.Rollback && !space.CanRollBack():
		return model.Errorf(model.ErrConflict, "space %q has not been changed since it last ran", space.Name)
	case request.Rollback:
		space.Version, space.Variables = space.RanVersion, space.RanVariables
	case !request.KeepVersion && request.Version != space.Version:
		_, version, err := catalog.Find(s.DB.Read(ctx), who, space.Template.Name, request.Version)
		if err != nil {
			return err
		}
		if version.Draft && !space.OwnedBy(who.UserID) {
			return model.Errorf(model.ErrForbidden, "only its owner may move space %q to a draft", space.Name)
		}
		space.Version = version.Number
	}
	return nil
}

// carryOver keeps each value that the template still has a variable for, except those that are changed.
func carryOver(source *templates.Template, old, changes wire.Values) (wire.Values, error) {
	given := wire.Values{}
	for _, variable := range source.Variables {
		if value, had := old[variable.Name]; had {
			given[variable.Name] = value
		}
	}
	maps.Copy(given, changes)
	resolved, err := source.Resolve(given)
	if err != nil {
		return nil, err
	}
	faults := wire.FieldErrors{}
	for _, variable := range source.Variables {
		_, changed := changes[variable.Name]
		if value, had := old[variable.Name]; had && changed && variable.Immutable && !wire.SameValue(value, resolved[variable.Name]) {
			faults[wire.VariableField(variable.Name)] = "is fixed once the space exists"
		}
	}
	return resolved, faults.OrNil()
}

// checkSizes refuses growth that the plugin cannot give, and a shrink that someone asks
// for. One that only a new version asks for leaves the volume as it is, as the plan says.
func (s *Service) checkSizes(ctx context.Context, source *templates.Template, u update, carried wire.Values) error {
	for _, use := range u.result.Volumes {
		if use.Growing() && use.Asked == use.WantedSize {
			spec, err := render.SpecOf(use.Volume)
			if err != nil {
				return err
			}
			if abilities, err := s.Nomad.Abilities(ctx, spec); err != nil {
				return err
			} else if abilities.NoGrowth != "" {
				return model.Errorf(model.ErrConflict, "volume %q would have to grow, but %s", use.Name, abilities.NoGrowth)
			}
		}
		if use.Created() && use.Asked < use.Size && use.Asked < s.askedWith(ctx, source, u.after, carried, use.Name) {
			return model.Errorf(model.ErrInvalid, "volume %q has %s and cannot shrink to %s", use.Name, wire.SizeText(use.Size), wire.SizeText(use.Asked))
		}
	}
	return nil
}

// askedWith returns the size that a template gives a volume if the space's values stay as they were.
func (s *Service) askedWith(ctx context.Context, source *templates.Template, space *model.Space, old wire.Values, volume string) int64 {
	unchanged := *space
	unchanged.Variables = maps.Clone(space.Variables)
	for name := range unchanged.Variables {
		if value, had := old[name]; had {
			unchanged.Variables[name] = value
		}
	}
	result, err := s.Renderer.Draft(ctx, source, &unchanged, render.Options{})
	if err != nil {
		return 0 // the old values do not fit this version, so they asked for nothing
	}
	if at := slices.IndexFunc(result.Volumes, func(use render.Use) bool { return use.Name == volume }); at >= 0 {
		return result.Volumes[at].Asked
	}
	return 0
}

func summary(plan wire.Plan) string {
	text := "Update requested"
	if plan.ToVersion != plan.FromVersion {
		text += fmt.Sprintf(", from version %d to %d", plan.FromVersion, plan.ToVersion)
	}
	for _, variable := range plan.Variables {
		text += "; variable " + variable.Name
	}
	for _, volume := range plan.Volumes {
		if volume.Fate != wire.Kept {
			text += fmt.Sprintf("; volume %q %s", volume.Name, volume.Detail)
		}
	}
	return text
}
