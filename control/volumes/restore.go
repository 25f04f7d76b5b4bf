package volumes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// FromSnapshot returns a new record of a volume that is like source, and holds what its snapshot does.
func FromSnapshot(cluster *nomad.Client, field string, snapshot *model.Snapshot, source *model.Volume) (model.Volume, error) {
	if !snapshot.Ready || snapshot.Erasing || source.Erasing {
		return model.Volume{}, wire.FieldErrors{field: fmt.Sprintf("snapshot %q is not ready", snapshot.Name)}
	}
	id := model.NewID()
	return model.Volume{
		ID: id, Scope: source.Scope, OwnerID: source.OwnerID, Name: source.Name, Type: source.Type, Namespace: source.Namespace,
		Source: cluster.VolumeSource(id), Spec: source.Spec, SnapshotID: &snapshot.ID, WantedSize: snapshot.Size,
	}, nil
}

// AtRest reports whether a space neither has its volumes mounted nor is about to.
func AtRest(space *model.Space) bool {
	return space.Wanted == model.WantStopped && space.State.Settled() && space.AllocID == ""
}

// Restore gives the name and the spaces of a per-user or shared volume to a copy of a snapshot, or
// to a volume that was replaced earlier, and describes that one. The volume that had them is detached and kept.
func (s *Service) Restore(ctx context.Context, who model.Actor, ref string, request wire.Restoration) (view wire.Volume, err error) {
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		volume, err := Find(tx.Queries, who, access.Manage, ref)
		if err != nil {
			return err
		}
		heir, err := s.heirOf(tx, volume, request.Snapshot)
		if err != nil {
			return err
		}
		if err := replace(tx, heir); err != nil {
			return err
		}
		view, err = describe(tx.Queries, who, heir.ID)
		return err
	})
	return view, err
}

// heirOf returns the detached volume that is to take over, having added it if it is a new one.
func (s *Service) heirOf(tx *model.Tx, volume *model.Volume, snapshotID string) (*model.Volume, error) {
	at := slices.IndexFunc(volume.Snapshots, func(snapshot model.Snapshot) bool { return snapshot.ID == snapshotID })
	switch {
	case volume.Scope == wire.PerSpace:
		return nil, refuseIf(volume, "be restored by itself", "it is a space's own, so restoring it is an update of that space")
	case snapshotID == "" && !volume.Detached():
		return nil, refuseIf(volume, "be put back", "nothing has replaced it")
	case snapshotID == "":
		return volume, refuseIf(volume, "be put back", "")
	case at < 0:
		return nil, model.NotFound("snapshot", snapshotID)
	}
	heir, err := FromSnapshot(s.Nomad, "snapshot", &volume.Snapshots[at], volume)
	if err != nil {
		return nil, err
	}
	heir.DetachedAt, heir.OnlyFor = new(model.Now()), volume.OnlyFor
	return &heir, tx.AddVolume(&heir)
}

func replace(tx *model.Tx, heir *model.Volume) error {
	current, err := tx.VolumeInPlaceOf(heir)
	switch {
	case errors.Is(err, model.ErrNotFound):
	case err != nil:
		return err
	default:
		if err := handOver(tx, current, heir); err != nil {
			return err
		}
		heir.OnlyFor = current.OnlyFor
	}
	return tx.EditVolume(heir.ID, func(volume *model.Volume) error {
		volume.DetachedAt, volume.OnlyFor = nil, heir.OnlyFor
		return nil
	})
}

func handOver(tx *model.Tx, from, to *model.Volume) error {
	if err := refuseIfWarm(from, "be restored"); err != nil {
		return err
	}
	for _, user := range from.Spaces {
		if !AtRest(&user) {
			return refuseIf(from, "be restored", "stop space "+user.FullName()+" first, since it uses it")
		}
		space, err := tx.Space(user.ID)
		if err != nil {
			return err
		}
		volumes := slices.DeleteFunc(slices.Clone(space.Volumes), func(volume model.Volume) bool { return volume.ID == from.ID })
		// Saving the space makes any update that is under way read its volumes again.
		note := fmt.Sprintf("Volume %q was restored; what it held is kept as %s", from.Name, from.ID)
		if err := errors.Join(tx.SaveSpace(space), tx.SetVolumes(space, append(volumes, *to)), tx.Note(space, wire.Requested, note)); err != nil {
			return err
		}
	}
	return tx.EditVolume(from.ID, func(volume *model.Volume) error { volume.DetachedAt = new(model.Now()); return nil })
}
