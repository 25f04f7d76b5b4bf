package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	longestReason = 2000
	// noticeLag is how far Nomad's news of one task may trail that of another.
	noticeLag = 10 * time.Minute
)

// record stores what a step shows and what Nomad was seen to do, if any of it is news.
func (r *Reconciler) record(ctx context.Context, f facts, next step) error {
	space := *f.space
	notices := takeNotice(&space, f)
	space.State, space.Reason = next.state, plain.Text(next.reason, longestReason)
	if space.State == wire.Running && !f.wasReady() {
		if space.ReadyRun = space.Run; f.agent.Connected && (f.agent.Status.Problem == "" || space.RanVersion == 0) {
			space.MarkRan()
		}
	}
	if problem := f.agent.Status.ShutdownProblem; problem != "" && next.action == stopJob {
		notices = append(notices, "While stopping, "+problem)
		space.StopReason = plain.Text(wire.StoppedBadly+problem, longestReason)
	}
	moved := space.State != f.space.State || space.Reason != f.space.Reason
	release := f.reserved && f.ended()
	samePlace := space.AllocID == f.space.AllocID && space.NodePool == f.space.NodePool &&
		slices.EqualFunc(space.Lost, f.space.Lost, func(a, b model.LostAlloc) bool { return a.ID == b.ID })
	if !moved && !release && len(notices) == 0 && samePlace {
		return nil
	}
	err := r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return save(tx, &space, notices, moved, release) })
	if err == nil {
		*f.space = space
	}
	return err
}

// save gives quota back together with the state that says so, for whoever waits to start another space.
func save(tx *model.Tx, space *model.Space, notices []string, moved, release bool) error {
	if err := tx.SaveSpace(space); err != nil {
		return err
	}
	if release {
		if err := tx.Release(space); err != nil {
			return err
		}
	}
	for _, notice := range notices {
		if err := tx.Note(space, wire.Notice, plain.Text(notice, longestReason)); err != nil {
			return err
		}
	}
	if !moved {
		return nil
	}
	return tx.Note(space, wire.EventKind(space.State), space.Reason)
}

// takeNotice notes a space's allocation, and returns what Nomad has done to it unasked since the last pass.
func takeNotice(space *model.Space, f facts) (notices []string) {
	if f.outage != nil {
		return nil
	}
	var keys []string
	for _, notice := range f.job.Notices {
		if notice.At <= space.NoticedUntil {
			continue
		}
		if keys = append(keys, notice.Key); !space.Noticed.Has(notice.Key) {
			notices, space.NoticedUntil = append(notices, notice.Text), max(space.NoticedUntil, notice.At-int64(noticeLag))
		}
	}
	if len(notices) > 0 {
		space.Noticed = model.SetOf(keys...)
	}
	space.Lost = nil
	for _, lost := range f.job.Lost {
		space.Lost = append(space.Lost, model.LostAlloc(lost))
	}
	allocID := f.job.LiveAllocID()
	if allocID != "" {
		// Only control/nodes can tell which pool a job that may run in any has landed in.
		if f.job.Pool != nomad.AnyPool || space.NodePool == "" || space.NodeID != f.job.Alloc.NodeID {
			space.NodePool = f.job.Pool
		}
		space.Node, space.NodeID = f.job.Alloc.Node, f.job.Alloc.NodeID
		if allocID != space.AllocID && f.wasReady() && space.Wanted == model.WantRunning {
			notices = append(notices, fmt.Sprintf("Nomad started the space afresh on node %s", space.Node))
		}
	}
	space.AllocID = allocID
	return notices
}
