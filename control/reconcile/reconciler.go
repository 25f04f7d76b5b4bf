// Package reconcile makes Nomad agree with what is wanted of each space and volume. One
// pass observes, decides on one step in a pure function, records what to show, and acts.
// It keeps nothing in memory that it needs, so it may be killed at any point.
package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/keymutex"

	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	// Most of a worker's time goes on waiting for Nomad or a storage plugin.
	workers = 16
	// Enough that two workers seldom wait for one lock on behalf of different volumes.
	volumeLockCount = 4096

	firstRetry, slowestRetry = 50 * time.Millisecond, 5 * time.Second
	quickestPoll             = 20 * time.Millisecond
	slowestPoll              = time.Second
)

// Parts is what a Reconciler works with.
type Parts struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Renderer *render.Renderer
	Values   *values.Service
	Agents   *agents.Registry
	Log      *slog.Logger
}

// target is the space or the volume that a pass is about.
type target struct{ space, volume string }

// Reconciler runs at most one pass for each space and each volume at a time.
type Reconciler struct {
	Parts
	queueMu        sync.RWMutex // for those outside Run, which replaces the queue
	queue          workqueue.TypedRateLimitingInterface[target]
	volumeLocks    keymutex.KeyMutex
	closing        atomic.Bool
	reachableSince atomic.Pointer[time.Time]
	agentStarted   sync.Map // space ID to time.Time
	letDownSince   sync.Map // the same
}

// New returns a reconciler that does nothing until Run.
func New(parts Parts) *Reconciler {
	return &Reconciler{Parts: parts, volumeLocks: keymutex.NewHashed(volumeLockCount)}
}

// Wake asks for a pass over a space. It never blocks.
func (r *Reconciler) Wake(spaceID string) { r.wake(target{space: spaceID}) }

// WakeVolume asks for a pass over a volume. It never blocks.
func (r *Reconciler) WakeVolume(volumeID string) { r.wake(target{volume: volumeID}) }

// wake does nothing outside Run, which begins with a look at everything.
func (r *Reconciler) wake(t target) {
	r.queueMu.RLock()
	defer r.queueMu.RUnlock()
	if r.queue != nil {
		r.queue.Add(t)
	}
}

// Run reconciles until ctx ends. It may then be called again.
func (r *Reconciler) Run(ctx context.Context) {
	r.reachableSince.Store(new(time.Now()))
	r.queueMu.Lock()
	r.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[target](firstRetry, slowestRetry))
	r.queueMu.Unlock()
	context.AfterFunc(ctx, r.queue.ShutDown)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() { r.work(ctx) })
	}
	resync := make(chan struct{}, 1)
	for _, namespace := range r.Nomad.Namespaces() {
		group.Go(func() { r.followEvents(ctx, namespace, resync) })
	}
	group.Go(func() { r.sweepRegularly(ctx, resync) })
	group.Wait()
}

func (r *Reconciler) work(ctx context.Context) {
	for {
		next, shutDown := r.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		pass, id := r.pass, next.space
		if next.volume != "" {
			pass, id = r.volumePass, next.volume
		}
		again, err := pass(ctx, id)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, model.ErrStale):
			r.queue.Add(next)
		case err != nil:
			if r.queue.NumRequeues(next) == 0 && !errors.Is(err, nomad.ErrUnreachable) {
				r.Log.Warn("a step failed and will be tried again", "id", id, "error", err)
			}
			r.queue.AddRateLimited(next)
		default:
			r.queue.Forget(next)
			if again != never {
				r.queue.AddAfter(next, again)
			}
		}
		r.queue.Done(next)
	}
}
