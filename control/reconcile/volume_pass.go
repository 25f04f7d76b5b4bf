package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// heldVolume is a volume as it is now, which no other pass can act on.
type heldVolume struct {
	*model.Volume
	spec  templates.Volume
	state nomad.VolumeState
}

// withVolume is the only way to act on a volume, since both its own passes and those of its spaces do.
func (r *Reconciler) withVolume(ctx context.Context, id string, use func(heldVolume) error) (err error) {
	r.volumeLocks.LockKey(id)
	defer r.volumeLocks.UnlockKey(id) //nolint:errcheck // it never fails
	var v heldVolume
	if v.Volume, err = r.DB.Read(ctx).Volume(id); errors.Is(err, model.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if v.spec, err = render.SpecOf(*v.Volume); err != nil {
		return err
	}
	if v.state, err = r.Nomad.ObserveVolume(ctx, render.RefOf(*v.Volume), v.spec.PluginID); err != nil {
		return err
	}
	return use(v)
}

// volumePass takes a volume one step further, and says when to look at it again.
func (r *Reconciler) volumePass(ctx context.Context, id string) (again time.Duration, err error) {
	volume, err := r.DB.Read(ctx).Volume(id)
	if errors.Is(err, model.ErrNotFound) || err == nil && nextForVolume(volume, false).action == rest {
		return never, nil
	} else if err != nil {
		return never, err
	}
	trouble := ""
	err = r.withVolume(ctx, id, func(v heldVolume) error {
		switch next := decideVolume(v.Volume, v.state); next.action {
		case hold:
			again, trouble = slowestPoll/4, next.trouble
		case create:
			if err := r.create(ctx, v, ""); !v.Unneeded() || !hopeless(err) {
				return err
			}
			return r.forgetUnneeded(ctx, v)
		case grow:
			return r.grow(ctx, v)
		case takeSnapshot:
			again = slowestPoll // a cloud may need minutes before it is ready
			return r.takeSnapshot(ctx, v, next.snapshot)
		case eraseSnapshot:
			return r.eraseSnapshot(ctx, v, next.snapshot)
		case erase:
			return r.erase(ctx, v)
		case forget:
			return r.forgetUnneeded(ctx, v)
		}
		return nil
	})
	if err != nil {
		trouble = plain.Text(model.Retrying+err.Error(), longestReason)
	}
	if trouble != "" && trouble != volume.Trouble {
		err = errors.Join(err, r.editVolume(ctx, id, func(volume *model.Volume) { volume.Trouble = trouble }))
	}
	return again, err
}

func (r *Reconciler) editVolume(ctx context.Context, id string, edit func(*model.Volume)) error {
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		return tx.EditVolume(id, func(volume *model.Volume) error { edit(volume); return nil })
	})
}

func (r *Reconciler) secretsOf(ctx context.Context, v heldVolume) (map[string]string, error) {
	return r.Values.Reveal(ctx, v.OwnerID, nomad.SecretsIn(v.spec.Secrets))
}

// create makes a volume, if it is a host volume on the given node or any.
func (r *Reconciler) create(ctx context.Context, v heldVolume, nodeID string) error {
	if v.Created() {
		return nil
	}
	if !v.state.Exists {
		if v.spec.NodeID == "" {
			v.spec.NodeID = nodeID
		}
		var err error
		if v.state.ID, err = r.createInNomad(ctx, v); err != nil {
			return err
		}
		v.state.Size = v.WantedSize
	}
	return r.editVolume(ctx, v.ID, func(volume *model.Volume) {
		volume.NomadID, volume.Size, volume.SnapshotID, volume.Trouble = v.state.ID, v.state.Size, nil, ""
	})
}

func (r *Reconciler) createInNomad(ctx context.Context, v heldVolume) (id string, err error) {
	if v.SnapshotID != nil {
		snapshot, err := r.DB.Read(ctx).Snapshot(*v.SnapshotID)
		if err != nil {
			return "", err
		}
		v.spec.SnapshotID, v.spec.CloneID = snapshot.ProviderID, ""
	}
	triedBefore := v.Attempted
	secrets, err := r.secretsOf(ctx, v)
	if err == nil {
		err = r.markAttempt(ctx, &v, v.state.Type == nomad.CSIVolume)
	}
	if err != nil {
		return "", err
	}
	if id, err = r.Nomad.CreateVolume(ctx, v.state.VolumeRef, v.spec, secrets); err != nil {
		err = errors.Join(fmt.Errorf("creating volume %q: %w", v.Name, err), r.markAttempt(ctx, &v, triedBefore || v.Attempted && !hopeless(err)))
	}
	return id, err
}

// markAttempt comes before the call, since this server may not live to see the reply.
func (r *Reconciler) markAttempt(ctx context.Context, v *heldVolume, attempted bool) error {
	if v.Attempted == attempted {
		return nil
	}
	v.Attempted = attempted
	return r.editVolume(ctx, v.ID, func(volume *model.Volume) { volume.Attempted = attempted })
}

// grow gives up on a refusal, unless the volume is in use: some plugins grow only those that are not.
func (r *Reconciler) grow(ctx context.Context, v heldVolume) error {
	secrets, err := r.secretsOf(ctx, v)
	if err == nil {
		err = r.Nomad.GrowVolume(ctx, v.state.VolumeRef, v.spec, secrets)
	}
	switch {
	case err == nil:
		return r.editVolume(ctx, v.ID, func(volume *model.Volume) { volume.Size, volume.Trouble = v.WantedSize, "" })
	case !hopeless(err):
		return err
	case v.state.Claimed:
		return fmt.Errorf("it may grow once its space is stopped: %w", err)
	}
	trouble := plain.Text(fmt.Sprintf("Volume %q could not grow to %s: %v", v.Name, render.Size(v.WantedSize), err), longestReason)
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		return tx.EditVolume(v.ID, func(volume *model.Volume) (err error) {
			volume.WantedSize, volume.Trouble = volume.Size, trouble
			for i := range volume.Spaces {
				err = errors.Join(err, tx.Note(&volume.Spaces[i], wire.Notice, trouble))
			}
			return err
		})
	})
}

// erase destroys a volume with its snapshots, and forgets it. Registered storage is only forgotten.
func (r *Reconciler) erase(ctx context.Context, v heldVolume) error {
	if v.Detached() && !v.Erasing {
		return nil // its space let go of it after the deletion's pass began
	}
	for _, snapshot := range v.Snapshots {
		if err := r.eraseSnapshot(ctx, v, snapshot); err != nil {
			return err
		}
	}
	// Only creating it again gives Nomad the means to erase what the plugin may have made.
	if v.Attempted {
		if err := r.create(ctx, v, ""); hopeless(err) {
			r.Log.Warn("a storage plugin may keep a volume that Nomad never registered", "volume", v.Source, "error", err)
		} else if err != nil {
			return err
		}
	}
	if !v.Registered {
		if err := r.Nomad.DeleteVolume(ctx, v.state.VolumeRef); err != nil {
			return fmt.Errorf("erasing volume %q: %w", v.Name, err)
		}
	}
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.RemoveVolume(v.Volume) })
}

// forgetUnneeded looks again, since a space may have taken the volume back meanwhile.
func (r *Reconciler) forgetUnneeded(ctx context.Context, v heldVolume) error {
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		volume, err := tx.Volume(v.ID)
		if err != nil || !volume.Unneeded() {
			return err
		}
		return tx.RemoveVolume(volume)
	})
}
