package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// create makes a volume, if it is a host volume on the given node or any.
func (r *Reconciler) create(ctx context.Context, v heldVolume, nodeID string) error {
	if v.Created() {
		return nil
	}
	until := v.AttemptedUntil
	if !v.state.Exists {
		v.spec.NodeID = cmp.Or(v.spec.NodeID, nodeID)
		var err error
		if v.state.ID, until, err = r.attempt(ctx, v); err != nil {
			return errors.Join(fmt.Errorf("creating volume %q: %w", v.Name, err), r.noteAttempt(ctx, v, until))
		}
		v.state.Size = v.WantedSize
	}
	return r.editVolume(ctx, v.ID, func(volume *model.Volume) {
		volume.NomadID, volume.Size, volume.SnapshotID, volume.Trouble = v.state.ID, v.state.Size, nil, ""
		volume.AttemptedUntil = until
	})
}

// attempt asks Nomad to create a volume. Whatever comes of that, it returns the volume's new AttemptedUntil.
func (r *Reconciler) attempt(ctx context.Context, v heldVolume) (id string, until *time.Time, err error) {
	secrets, err := r.secretsOf(ctx, v)
	if err == nil && v.SnapshotID != nil {
		var snapshot *model.Snapshot
		if snapshot, err = r.DB.Read(ctx).Snapshot(*v.SnapshotID); err == nil {
			v.spec.SnapshotID, v.spec.CloneID = snapshot.ProviderID, ""
		}
	}
	if err != nil {
		return "", v.AttemptedUntil, err
	}
	if v.Type != nomad.CSIVolume {
		id, err = r.Nomad.CreateVolume(ctx, v.state.VolumeRef, v.spec, secrets)
		return id, nil, err
	}
	// The note comes before the call, since this server may not live to see the reply.
	began := model.Now()
	if err := r.noteAttempt(ctx, v, new(began.Add(nomad.PluginPatience))); err != nil {
		return "", v.AttemptedUntil, err
	}
	if id, err = r.Nomad.CreateVolume(ctx, v.state.VolumeRef, v.spec, secrets); err == nil || nomad.IsRefusal(err) {
		return id, cmp.Or(v.AttemptedUntil, &began), err
	}
	return "", new(model.Now().Add(nomad.PluginPatience)), err
}

func (r *Reconciler) noteAttempt(ctx context.Context, v heldVolume, until *time.Time) error {
	return r.editVolume(ctx, v.ID, func(volume *model.Volume) { volume.AttemptedUntil = until })
}

// erase destroys a volume with its snapshots, and forgets it. Registered storage is only forgotten.
func (r *Reconciler) erase(ctx context.Context, v heldVolume) error {
	if v.Detached() && !v.Erasing {
		return nil // its space let go of it after the deletion's pass began
	}
	began := model.Now()
	// Nomad can erase only what it knows of. A refusal is the plugin's word that it has no such thing.
	if err := r.reintroduce(ctx, v); err != nil && !hopeless(err) {
		return err
	}
	for _, snapshot := range v.Snapshots {
		if err := r.eraseSnapshot(ctx, v, snapshot); err != nil {
			return err
		}
	}
	if !v.Registered {
		if err := r.Nomad.DeleteVolume(ctx, v.state.VolumeRef); err != nil {
			return fmt.Errorf("erasing volume %q: %w", v.Name, err)
		}
	}
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.RemoveErased(v.ID, began) })
}

// reintroduce tells Nomad of storage that only its plugin may hold: after a
// creation that Nomad never recorded, or halfway through the release of a claim.
func (r *Reconciler) reintroduce(ctx context.Context, v heldVolume) error {
	if v.state.Exists || v.Registered {
		return nil
	}
	if v.Attempted() && !v.Created() {
		return r.create(ctx, v, "")
	}
	registration, err := r.DB.Read(ctx).Registration(v.ID)
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return r.Nomad.Register(ctx, registration)
}
