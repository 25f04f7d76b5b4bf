// Package volumes owns what people ask of volumes and their snapshots. Like a space's,
// a request only records what is wanted, and the reconciler carries it out.
package volumes

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Service is the use cases of volumes. Wherever one takes a ref, that is a volume's
// ID, SPACE:NAME, or a name that only one of the caller's and the shared volumes has.
type Service struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Renderer *render.Renderer
	Hub      *live.Hub
}

// Find is the only way to obtain a volume on someone's behalf.
func Find(q model.Queries, who model.Actor, action access.Action, ref string) (*model.Volume, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	volume, err := q.Volume(ref)
	if errors.Is(err, model.ErrNotFound) {
		volume, err = byName(q, who, ref)
	}
	if err != nil {
		return nil, err
	}
	if err := access.Volume(who, volume, action, ref); err != nil {
		return nil, err
	}
	return volume, nil
}

func byName(q model.Queries, who model.Actor, ref string) (*model.Volume, error) {
	space, name, inSpace := strings.Cut(ref, ":")
	filter := model.VolumeFilter{Name: name}
	if !inSpace {
		filter = model.VolumeFilter{Name: ref, VisibleTo: who.UserID}
	}
	if filter.Name == "" {
		return nil, model.NotFound("volume", ref)
	}
	matches, err := visible(q, who, filter)
	if space = names.Fold(space); inSpace {
		matches = slices.DeleteFunc(matches, func(volume model.Volume) bool {
			return !slices.ContainsFunc(volume.Spaces, func(s model.Space) bool {
				return access.Space(who, &s, access.See, space) == nil && slices.Contains([]string{space, space + "@" + who.Name}, s.FullName())
			})
		})
	}
	if staying := slices.DeleteFunc(slices.Clone(matches), func(volume model.Volume) bool { return volume.Erasing }); len(staying) > 0 {
		matches = staying
	}
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, model.NotFound("volume", ref)
	case len(matches) > 1:
		return nil, model.Errorf(model.ErrConflict, "%d volumes are named %q; give an ID, or SPACE:%s", len(matches), ref, ref)
	}
	return &matches[0], nil
}

// visible lists the volumes that match a filter, without those that who may not see.
func visible(q model.Queries, who model.Actor, filter model.VolumeFilter) ([]model.Volume, error) {
	volumes, err := q.Volumes(filter)
	return slices.DeleteFunc(volumes, func(volume model.Volume) bool { return access.Volume(who, &volume, access.See, "") != nil }), err
}

// FindSnapshot returns a snapshot with its volume, to one who may do that to the volume.
func FindSnapshot(q model.Queries, who model.Actor, action access.Action, id string) (*model.Snapshot, *model.Volume, error) {
	snapshot, err := q.Snapshot(id)
	if err != nil {
		return nil, nil, err
	}
	volume, err := Find(q, who, action, snapshot.VolumeID)
	if errors.Is(err, model.ErrNotFound) {
		err = model.NotFound("snapshot", id)
	}
	return snapshot, volume, err
}

// Get describes one volume.
func (s *Service) Get(ctx context.Context, who model.Actor, ref string) (wire.Volume, error) {
	return describe(s.DB.Read(ctx), who, ref)
}

// List describes the caller's volumes and the shared ones, or with all every one that they may see.
func (s *Service) List(ctx context.Context, who model.Actor, all bool) ([]wire.Volume, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	filter := model.VolumeFilter{VisibleTo: who.UserID}
	if all && access.SeesAll(who) {
		filter.VisibleTo = ""
	}
	volumes, err := visible(s.DB.Read(ctx), who, filter)
	views := make([]wire.Volume, len(volumes))
	for i := 0; i < len(volumes) && err == nil; i++ {
		views[i], err = view(who, &volumes[i])
	}
	return views, err
}

// Watch signals each change to any volume that who may see, until ctx ends.
func (s *Service) Watch(ctx context.Context, who model.Actor) <-chan struct{} {
	return s.Hub.Watch(ctx, func(changed model.Changed) bool {
		return (changed.Subject == model.VolumeChanged || changed.Subject == model.SpaceChanged) && // a space may be renamed
			(changed.OwnerID == "" || access.Sees(who, changed.OwnerID))
	})
}

// Follow yields the volume with this ID now, and again after each change, until ctx
// ends. An erased volume ends the sequence with model.ErrNotFound.
func (s *Service) Follow(ctx context.Context, who model.Actor, id string) iter.Seq2[wire.Volume, error] {
	return live.Follow(ctx, s.Hub, live.About(model.VolumeChanged, id), func() (wire.Volume, error) { return s.Get(ctx, who, id) })
}

func view(who model.Actor, volume *model.Volume) (wire.Volume, error) {
	spec, err := render.SpecOf(*volume)
	view := wire.Volume{
		ID: volume.ID, Name: volume.Name, Scope: volume.Scope, Type: volume.Type, Plugin: nomad.PluginOf(spec),
		Namespace: volume.Namespace, NomadID: volume.NomadID, Size: volume.Size, State: wire.Ready, Reason: volume.Trouble,
		Detached: volume.Detached(), SpaceID: volume.SpaceID(), LastSpace: volume.LastSpaceName,
		OnlyFor: volume.OnlyFor.Names(), Registered: volume.Registered, Spaces: []string{}, Snapshots: []wire.Snapshot{}, CreatedAt: volume.CreatedAt,
	}
	switch {
	case volume.Erasing:
		view.State = wire.Erasing
	case volume.Overdue():
		view.State, view.Size = wire.Creating, volume.WantedSize
	case !volume.Created():
		view.State, view.Size = wire.Planned, volume.WantedSize
	case volume.Growing():
		view.State = wire.Growing
	}
	if volume.OwnerID != nil {
		view.Owner = volume.Owner.Username
	}
	for _, space := range volume.Spaces {
		if access.Space(who, &space, access.See, "") == nil {
			view.Spaces = append(view.Spaces, space.FullName())
		}
	}
	for _, snapshot := range volume.Snapshots {
		view.Snapshots = append(view.Snapshots, snapshotView(snapshot))
	}
	return view, err
}

func snapshotView(snapshot model.Snapshot) wire.Snapshot {
	view := wire.Snapshot{ID: snapshot.ID, Name: snapshot.Name, Size: snapshot.Size, State: wire.Ready, Reason: snapshot.Failure, CreatedAt: snapshot.CreatedAt}
	switch {
	case snapshot.Erasing:
		view.State = wire.Erasing
	case snapshot.Pending():
		view.State = wire.Creating
	case !snapshot.Ready:
		view.State = wire.StorageFailed
	}
	return view
}
