package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/model"
)

const (
	sweepInterval     = 5 * time.Second
	reconnectInterval = time.Second
)

// followEvents wakes the spaces that Nomad's event stream names. Events are lost
// while it is not connected, so each new connection asks for a full sweep.
func (r *Reconciler) followEvents(ctx context.Context, namespace string, resync chan<- struct{}) {
	complained := false
	connected := func() {
		complained = false
		select {
		case resync <- struct{}{}:
		default:
		}
	}
	for {
		err := r.Nomad.Watch(ctx, namespace, connected, r.Wake)
		if !complained && ctx.Err() == nil {
			r.Log.Warn("cannot follow Nomad's events; trying on", "namespace", namespace, "error", err)
			complained = true
		}
		select {
		case <-time.After(reconnectInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (r *Reconciler) sweepRegularly(ctx context.Context, resync <-chan struct{}) {
	var seen map[string]uint64
	for {
		seen = r.sweep(ctx, seen)
		busy, _ := r.DB.Read(ctx).BusyVolumes() // sweep has logged any trouble with the database
		for _, volumeID := range busy {
			r.WakeVolume(volumeID)
		}
		select {
		case <-time.After(sweepInterval):
		case <-resync:
			seen = nil
		case <-ctx.Done():
			return
		}
	}
}

// sweep catches what events miss. It wakes the spaces that are on their way somewhere,
// and those whose job's revision differs from the one seen: with nil, every one that has
// a job or should. It costs one call for each namespace, however many spaces there are.
func (r *Reconciler) sweep(ctx context.Context, seen map[string]uint64) map[string]uint64 {
	spaces, err := r.DB.Read(ctx).SpaceStates()
	if err != nil {
		if ctx.Err() == nil {
			r.Log.Error("cannot list spaces", "error", err)
		}
		return seen
	}
	namespaces, known := r.Nomad.Namespaces(), map[string]bool{}
	for _, space := range spaces {
		if known[space.ID] = true; !space.State.Settled() {
			r.Wake(space.ID)
		}
		if !slices.Contains(namespaces, space.Namespace) {
			namespaces = append(namespaces, space.Namespace)
		}
	}
	if r.Agents.Crowded() {
		return seen // each agent wakes its space as it arrives, and a later sweep finds the rest
	}

	revisions, unread := map[string]uint64{}, map[string]bool{}
	for _, namespace := range namespaces {
		listed, err := r.Nomad.JobRevisions(ctx, namespace)
		unread[namespace] = err != nil
		maps.Copy(revisions, listed)
	}
	for _, space := range spaces {
		if unread[space.Namespace] {
			revisions[space.ID] = seen[space.ID] // no evidence of any change
		}
		if revisions[space.ID] != seen[space.ID] || seen == nil && space.Wanted == model.WantRunning {
			r.Wake(space.ID)
		}
	}
	for id, revision := range revisions {
		if !known[id] && revision != seen[id] {
			r.Wake(id) // it may have a tombstone
		}
	}
	return revisions
}
