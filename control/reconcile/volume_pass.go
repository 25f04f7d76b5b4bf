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
	if v.Erasing {
		if err := r.heedSilentWriters(ctx, &v.state, v.spec, ""); err != nil {
			return err
		}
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
		switch next := decideVolume(v.Volume, v.state, time.Now()); next.action {
		case hold:
			again, trouble = slowestPoll/4, next.trouble
		case linger:
			again, trouble = never, next.trouble // the sweep comes back to it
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
	trouble := plain.Text(fmt.Sprintf("Volume %q could not grow to %s: %v", v.Name, wire.SizeText(v.WantedSize), err), longestReason)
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
