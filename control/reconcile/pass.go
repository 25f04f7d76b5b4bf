package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// never is the delay before a pass that is not needed until something wakes the space.
const never time.Duration = -1

// errNotAsked stands for Nomad's answer while a claimant waits. The agent's word is enough then.
var errNotAsked = errors.New("it was not asked")

// pass takes a space one step further, and says when to look at it again.
func (r *Reconciler) pass(ctx context.Context, spaceID string) (again time.Duration, err error) {
	space, err := r.DB.Read(ctx).Space(spaceID)
	if errors.Is(err, model.ErrNotFound) {
		return r.clearAway(ctx, spaceID)
	}
	if err != nil {
		return never, err
	}
	f, err := r.observe(ctx, space)
	if err != nil {
		return never, err
	}
	if f.behind() {
		return 0, r.catchUp(ctx, f)
	}
	// This is saved with the change of reason that the end of the script brings.
	space.Prepared = space.Prepared || f.justPrepared()
	next := decide(f)
	if next.action == failRun {
		return 0, r.fail(ctx, f, next.reason)
	}

	// While a step keeps failing, the reason that says so stands.
	if next.action == wait || r.queue.NumRequeues(target{space: spaceID}) == 0 {
		if err := r.record(ctx, f, next); err != nil {
			return never, err
		}
	}
	if err := r.act(ctx, f, next); err != nil {
		return 0, r.stumble(ctx, f, next, err)
	}
	switch {
	case next.poll:
		// The longer something takes, the less a moment's delay matters.
		return min(max(time.Since(space.UpdatedAt)/50, quickestPoll), slowestPoll), nil
	case next.action != wait:
		return 0, nil
	case errors.Is(f.outage, errNotAsked):
		return slowestPoll, nil
	}
	return never, f.outage
}

// stumble deals with a step that failed. What cannot succeed ends a start; anything
// else is shown and tried again, as is every part of a stop or a deletion.
func (r *Reconciler) stumble(ctx context.Context, f facts, next step, err error) error {
	if errors.Is(err, model.ErrStale) || ctx.Err() != nil {
		return err
	}
	if what, starts := startingActions[next.action]; starts && (hopeless(err) || r.deniedTooLong(f, err)) {
		return r.fail(ctx, f, fmt.Sprintf("%s: %v", what, err))
	}
	if next.state != wire.Failed {
		next.reason = model.Retrying + err.Error()
	}
	return errors.Join(err, r.record(ctx, f, next))
}

var startingActions = map[action]string{
	renderJob:    "Its job could not be prepared",
	createVolume: "A volume could not be created",
	submitJob:    "Its job was refused",
	startAgent:   "Its agent could not be started",
}

func hopeless(err error) bool {
	return nomad.IsRefusal(err) && !nomad.IsDenial(err) || render.IsFault(err) || errors.Is(err, model.ErrInvalid) || errors.Is(err, model.ErrForbidden)
}
