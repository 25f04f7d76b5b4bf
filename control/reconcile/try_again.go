package reconcile

import (
	"context"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	// Long enough for a server or a storage plugin to come back, and short enough that a wrong address soon shows.
	letDownPatience = time.Minute
	letDownPause    = 3 * time.Second
)

// letDown reports whether the current run could not start because a server or a storage plugin was away.
// A warm space just fails: its pool makes another, and says why if that keeps happening.
func (f facts) letDown() bool {
	return f.space.OwnerID != nil && f.space.Wanted == model.WantRunning && f.submitted() && f.job.Alloc != nil && f.job.Alloc.Current && f.job.Alloc.LetDown
}

// firstLetDown is when the present series of such runs began. A new server starts the count afresh.
func (r *Reconciler) firstLetDown(f facts) time.Time {
	if f.letDown() {
		return r.noteLetDown(f)
	}
	if f.wasReady() || f.space.Wanted != model.WantRunning {
		r.letDownSince.Delete(f.space.ID)
	}
	return time.Time{}
}

func (r *Reconciler) noteLetDown(f facts) time.Time {
	since, _ := r.letDownSince.LoadOrStore(f.space.ID, f.now)
	return since.(time.Time)
}

// deniedTooLong tells a token that lacks a right from one that a restarting Nomad has yet to read from its log.
func (r *Reconciler) deniedTooLong(f facts, err error) bool {
	return nomad.IsDenial(err) && f.now.Sub(r.noteLetDown(f)) >= letDownPatience
}

func decideLetDown(f facts) step {
	next := showing(wire.Starting, model.Retrying+"on node %s, %s", f.job.Alloc.Node, f.job.Alloc.Reason)
	if f.now.Sub(f.renderedAt) < letDownPause {
		return next.polling()
	}
	return next.doing(runAgain)
}

// runAgain begins a new run, since Nomad does not restart a failed job whose spec is unchanged.
func (r *Reconciler) runAgain(ctx context.Context, space *model.Space) error {
	space.Run++
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.SaveSpace(space) })
}
