package reconcile

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	savedLogBytes = 32 << 10 // of each stream of each task
	logPatience   = time.Second
)

// fail ends a run that cannot go on. Its logs are kept, since Nomad soon forgets them.
func (r *Reconciler) fail(ctx context.Context, f facts, reason string) error {
	logs := r.fetchLogs(ctx, f)
	reason = plain.Text(reason, longestReason)
	if alloc := f.job.Alloc; alloc != nil && alloc.Phase == nomad.AllocEnded {
		if lines := plain.LastLines(logs[alloc.FailedTask]); lines != "" {
			reason += "\n" + lines
		}
	}
	space := *f.space
	notices := takeNotice(&space, f)
	if alloc := f.job.Alloc; alloc != nil && alloc.Phase == nomad.AllocEnded {
		space.MarkCrashed()
	}
	space.Want(model.WantStopped)
	space.State, space.Reason, space.Failure = wire.Failed, reason, reason
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if err := save(tx, &space, notices, true, f.ended()); err != nil {
			return err
		}
		return tx.ReplaceSavedLogs(space.ID, logs)
	})
}

func (r *Reconciler) fetchLogs(ctx context.Context, f facts) map[string]string {
	logs := map[string]string{}
	if f.job.Run != f.space.Run {
		return logs
	}
	for task, allocID := range f.job.Tasks {
		patience := time.Duration(0)
		if f.job.Alloc != nil && task == f.job.Alloc.FailedTask {
			patience = logPatience
		}
		if text := r.fetchLog(ctx, nomad.Log{Namespace: f.space.Namespace, AllocID: allocID, Task: task, Bytes: savedLogBytes}, patience); text != "" {
			logs[task] = plain.Text(text, 2*savedLogBytes)
		}
	}
	return logs
}

// fetchLog tries again while a log is empty, since Nomad may report a task's end before it has
// written its output. A failure is recorded with or without its log.
func (r *Reconciler) fetchLog(ctx context.Context, log nomad.Log, patience time.Duration) string {
	for deadline := time.Now().Add(patience); ; time.Sleep(logPatience / 10) {
		var text strings.Builder
		err := r.Nomad.CopyLog(ctx, log, &text)
		if text.Len() > 0 || errors.Is(err, nomad.ErrNoLog) || ctx.Err() != nil || !time.Now().Before(deadline) {
			return text.String()
		}
	}
}
