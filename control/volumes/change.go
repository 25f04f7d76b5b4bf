package volumes

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

const mostSnapshots = 100

// Abilities says what a volume's plugin cannot do.
func (s *Service) Abilities(ctx context.Context, who model.Actor, ref string) (wire.Abilities, error) {
	volume, err := Find(s.DB.Read(ctx), who, access.See, ref)
	if err != nil {
		return wire.Abilities{}, err
	}
	switch {
	case !volume.Created():
		const why = "it does not exist until its space has started"
		return wire.Abilities{NoGrowth: why, NoSnapshots: why}, nil
	case volume.Registered:
		const why = "it is registered storage, which Yurt does not change"
		return wire.Abilities{NoGrowth: why, NoSnapshots: why}, nil
	}
	spec, err := render.SpecOf(*volume)
	if err != nil {
		return wire.Abilities{}, err
	}
	return s.Nomad.Abilities(ctx, spec)
}

// change runs one request against a volume, and describes the result.
func (s *Service) change(ctx context.Context, who model.Actor, ref string, apply func(*model.Tx, *model.Volume) error) (view wire.Volume, err error) {
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		volume, err := Find(tx.Queries, who, access.Manage, ref)
		if err != nil {
			return err
		}
		if err := tx.EditVolume(volume.ID, func(volume *model.Volume) error { return apply(tx, volume) }); err != nil {
			return err
		}
		view, err = describe(tx.Queries, who, volume.ID)
		return err
	})
	return view, err
}

func describe(q model.Queries, who model.Actor, ref string) (wire.Volume, error) {
	volume, err := Find(q, who, access.See, ref)
	if err != nil {
		return wire.Volume{}, err
	}
	return view(who, volume)
}

func refuseIf(volume *model.Volume, verb, why string) error {
	if volume.Erasing {
		why = "it is being erased"
	}
	if why == "" {
		return nil
	}
	return model.Errorf(model.ErrConflict, "volume %q cannot %s: %s", volume.Name, verb, why)
}

// refuseIfWarm names the remedy, since nobody can see or stop a warm space.
func refuseIfWarm(volume *model.Volume, verb string) error {
	if !slices.ContainsFunc(volume.Spaces, func(space model.Space) bool { return space.OwnerID == nil }) {
		return nil
	}
	return refuseIf(volume, verb, "warm spaces use it; set the size of their template's pool to 0, and wait until they are gone")
}

// Grow asks for a volume to become bigger, in place.
func (s *Service) Grow(ctx context.Context, who model.Actor, ref string, growth wire.Growth) (wire.Volume, error) {
	abilities, err := s.Abilities(ctx, who, ref)
	if err != nil {
		return wire.Volume{}, err
	}
	bytes, err := humanize.ParseBytes(strings.TrimSpace(growth.Size))
	if err != nil || bytes > math.MaxInt64 {
		return wire.Volume{}, wire.FieldErrors{"size": "must be a size, such as 50GiB"}
	}
	return s.change(ctx, who, ref, func(_ *model.Tx, volume *model.Volume) error {
		if int64(bytes) < volume.Size {
			return wire.FieldErrors{"size": fmt.Sprintf("%s is below its %s, and a volume cannot shrink", wire.SizeText(int64(bytes)), wire.SizeText(volume.Size))}
		}
		volume.WantedSize, volume.Trouble = int64(bytes), ""
		return refuseIf(volume, "grow", abilities.NoGrowth)
	})
}

// Snapshot asks for a snapshot of a volume. It is the first of the result's.
func (s *Service) Snapshot(ctx context.Context, who model.Actor, ref string, request wire.NewSnapshot) (wire.Volume, error) {
	abilities, err := s.Abilities(ctx, who, ref)
	if err != nil {
		return wire.Volume{}, err
	}
	name, err := names.Storage.Check("name", cmp.Or(request.Name, model.Now().Format("2006-01-02-150405.000")))
	if err != nil {
		return wire.Volume{}, err
	}
	return s.change(ctx, who, ref, func(tx *model.Tx, volume *model.Volume) error {
		if len(volume.Snapshots) >= mostSnapshots {
			abilities.NoSnapshots = fmt.Sprintf("it has %d already; delete one first", mostSnapshots)
		}
		if err := refuseIf(volume, "have a snapshot", abilities.NoSnapshots); err != nil {
			return err
		}
		return tx.AddSnapshot(volume, &model.Snapshot{ID: model.NewID(), VolumeID: volume.ID, Name: name})
	})
}

// DeleteSnapshot asks for a snapshot to be erased, and describes its volume.
func (s *Service) DeleteSnapshot(ctx context.Context, who model.Actor, id string) (wire.Volume, error) {
	snapshot, volume, err := FindSnapshot(s.DB.Read(ctx), who, access.Manage, id)
	if err != nil {
		return wire.Volume{}, err
	}
	return s.change(ctx, who, volume.ID, func(tx *model.Tx, volume *model.Volume) error {
		if err := refuseIfNeeded(tx, *snapshot); err != nil {
			return err
		}
		return tx.EditSnapshot(volume, id, func(snapshot *model.Snapshot) { snapshot.Erasing = true })
	})
}

// Delete asks for a volume that no space uses to be erased with its snapshots.
func (s *Service) Delete(ctx context.Context, who model.Actor, ref string) (wire.Volume, error) {
	return s.change(ctx, who, ref, func(tx *model.Tx, volume *model.Volume) error {
		if err := refuseIfWarm(volume, "be deleted"); err != nil {
			return err
		}
		if len(volume.Spaces) > 0 {
			return refuseIf(volume, "be deleted", "space "+volume.Spaces[0].FullName()+" uses it")
		}
		volume.Erasing, volume.Trouble = true, ""
		return refuseIfNeeded(tx, volume.Snapshots...)
	})
}

func refuseIfNeeded(tx *model.Tx, snapshots ...model.Snapshot) error {
	for _, snapshot := range snapshots {
		if needed, err := tx.SnapshotNeeded(snapshot.ID); err != nil || needed {
			return cmp.Or(err, model.Errorf(model.ErrConflict, "a volume is still being made from snapshot %q; wait for it, or delete that one first", snapshot.Name))
		}
	}
	return nil
}
