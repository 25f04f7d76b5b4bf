package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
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
		v.spec, err = r.pinSnapshot(ctx, v)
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

// pinSnapshot writes a copy's source into its spec. A plugin knows a request again only if it is the same, even once the snapshot is gone.
func (r *Reconciler) pinSnapshot(ctx context.Context, v heldVolume) (templates.Volume, error) {
	snapshot, err := r.DB.Read(ctx).Snapshot(*v.SnapshotID)
	if errors.Is(err, model.ErrNotFound) && v.Attempted() {
		return v.spec, nil // the first attempt wrote it
	}
	if err != nil {
		return v.spec, err
	}
	v.spec.SnapshotID, v.spec.CloneID = snapshot.ProviderID, ""
	return v.spec, r.editVolume(ctx, v.ID, func(volume *model.Volume) { volume.Spec = render.Encode(v.spec) })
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
	if err := r.reintroduce(ctx, v); hopeless(err) {
		r.Log.Warn("a storage plugin refuses a volume, so Yurt cannot rule out that it holds one", "volume", v.Source, "error", err)
	} else if err != nil {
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

// reintroduce tells Nomad, which can erase only what it knows, of storage that its plugin may hold:
// after a creation that Nomad never recorded, or halfway through the release of a claim.
func (r *Reconciler) reintroduce(ctx context.Context, v heldVolume) error {
	if v.state.Exists || v.Registered {
		return nil
	}
	if v.Attempted() {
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
