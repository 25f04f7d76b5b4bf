package reconcile

import (
	"context"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// StopAll stops every space for the rest of this process's life, and waits for that.
// Each one that ran is left with a new run pending, so the next server starts it again.
func (r *Reconciler) StopAll(ctx context.Context) error {
	r.closing.Store(true)
	var spaces []model.Space
	err := r.DB.Change(ctx, model.System, func(tx *model.Tx) (err error) {
		if spaces, err = tx.Spaces(model.SpaceFilter{WithUnowned: true}); err != nil {
			return err
		}
		for _, space := range spaces {
			if space.Wanted != model.WantRunning {
				continue
			}
			space.Want(model.WantRunning)
			if err := save(tx, &space, []string{"Yurt is shutting down its Nomad"}, false, false); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, space := range spaces {
		for space.State != wire.Stopped {
			job, err := r.Nomad.Observe(ctx, render.JobOf(&space))
			if err != nil {
				return err
			}
			if job.Quiet() || job.Foreign {
				break
			}
			time.Sleep(quickestPoll)
		}
	}
	return nil
}
