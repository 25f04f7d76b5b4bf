package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
)

func (r *Reconciler) takeSnapshot(ctx context.Context, v heldVolume, snapshot model.Snapshot) error {
	taken, err := r.Nomad.TakeSnapshot(ctx, v.state.VolumeRef, v.spec.PluginID, snapshot.ID)
	if err != nil && !hopeless(err) {
		return err
	}
	if err == nil && !taken.Ready && taken.ID == snapshot.ProviderID {
		return nil // no news
	}
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		return errors.Join(clearTrouble(tx, v), tx.EditSnapshot(v.Volume, snapshot.ID, func(snapshot *model.Snapshot) {
			if err != nil {
				snapshot.Failure = plain.Text(err.Error(), longestReason)
				return
			}
			snapshot.ProviderID, snapshot.Size, snapshot.Ready = taken.ID, max(taken.Size, v.Size), taken.Ready
		}))
	})
}

func clearTrouble(tx *model.Tx, v heldVolume) error {
	return tx.EditVolume(v.ID, func(volume *model.Volume) error { volume.Trouble = ""; return nil })
}

// condemn marks a snapshot as going, unless a volume waits for it. From then on no fork or restore can choose it.
func (r *Reconciler) condemn(ctx context.Context, v heldVolume, snapshot model.Snapshot) error {
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if needed, err := tx.SnapshotNeeded(snapshot.ID); err != nil || needed {
			return cmp.Or(err, fmt.Errorf("a volume is still being made from snapshot %q", snapshot.Name))
		}
		return tx.EditSnapshot(v.Volume, snapshot.ID, func(snapshot *model.Snapshot) { snapshot.Erasing = true })
	})
}

func (r *Reconciler) eraseSnapshot(ctx context.Context, v heldVolume, snapshot model.Snapshot) error {
	if err := r.condemn(ctx, v, snapshot); err != nil {
		return err
	}
	if snapshot.ProviderID == "" && snapshot.Pending() {
		// It may exist although its reply was lost, and only taking it again gives its ID.
		taken, err := r.Nomad.TakeSnapshot(ctx, v.state.VolumeRef, v.spec.PluginID, snapshot.ID)
		if snapshot.ProviderID = taken.ID; err != nil && !hopeless(err) {
			return err
		}
	}
	if snapshot.ProviderID != "" {
		secrets, _ := r.secretsOf(ctx, v) // without them the plugin says what it lacks
		if err := r.Nomad.DeleteSnapshot(ctx, v.state.VolumeRef, v.spec, snapshot.ProviderID, secrets); err != nil {
			return fmt.Errorf("erasing snapshot %q: %w", snapshot.Name, err)
		}
	}
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		return errors.Join(clearTrouble(tx, v), tx.RemoveSnapshot(v.Volume, snapshot.ID))
	})
}
