package reconcile

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// behind reports whether Nomad has a later run of the space than the database knows, as after
// a restore. What the record wants is then older than what someone asked for since.
// Nothing starts after a deletion, so that can only be the later word.
func (f facts) behind() bool {
	return f.job.Run > f.space.Run && f.space.OwnerID != nil && f.space.Wanted != model.WantDeleted
}

// catchUp takes Nomad's run for the space's own, and leaves it running or stopped as it is.
func (r *Reconciler) catchUp(ctx context.Context, f facts) error {
	space := *f.space
	if f.job.Stopped {
		space.Want(model.WantStopped)
		space.StopReason = "Stopped since the backup"
	} else {
		space.Want(model.WantRunning)
		space.Reason = "Started since the backup"
	}
	// It counts as having been ready, or the record's older version would pass for one that ran well.
	space.Run, space.SubmittedRun, space.ReadyRun, space.AllocID = f.job.Run, f.job.Run, f.job.Run, f.job.LiveAllocID()
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if err := tx.SaveSpace(&space); err != nil {
			return err
		}
		if !f.job.Stopped {
			if err := tx.CountAsRunning(&space); err != nil {
				return err
			}
		}
		return tx.Note(&space, wire.Notice, "Nomad has a later run than the database, which may be from a backup. That run is left as it is")
	})
}
