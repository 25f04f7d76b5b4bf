package nodes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// How long each chore rests, however much changes.
const (
	drainPause = 250 * time.Millisecond
	poolPause  = 5 * time.Second
)

const (
	// Nothing announces a node that is taken out of service outside Yurt.
	serviceInterval = 5 * time.Second
	// longestHandOver is how long other writers may have to wait while Nomad is told of a drain.
	longestHandOver = time.Second
)

// Run hands drains over to Nomad, keeps the pools of spaces exact and warm spaces on nodes in service, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { s.afterChanges(ctx, drainPause, s.startDueDrains) })
	chores.Go(func() { s.afterChanges(ctx, poolPause, s.resolvePools) })
	for ; ctx.Err() == nil; waitFor(ctx, time.After(serviceInterval)) {
		if err := s.retireWarmSpaces(ctx); err != nil && !errors.Is(err, nomad.ErrUnreachable) && ctx.Err() == nil {
			s.Log.Warn("cannot look for warm spaces on nodes that are out of service", "error", err)
		}
	}
	chores.Wait()
}

// afterChanges does a chore now and after changes to spaces or nodes, and again for as long as it fails.
func (s *Service) afterChanges(ctx context.Context, pause time.Duration, chore func(context.Context) error) {
	changed := s.Hub.Watch(ctx, concernsCluster)
	for failing := false; ctx.Err() == nil; {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.Log.Warn("a step for the cluster's nodes failed and will be tried again", "error", err)
		}
		if failing = err != nil; failing {
			waitFor(ctx, time.After(watchRetry))
			continue
		}
		waitFor(ctx, time.After(pause))
		waitFor(ctx, changed)
	}
}

func waitFor[T any](ctx context.Context, signal <-chan T) {
	select {
	case <-signal:
	case <-ctx.Done():
	}
}

func (s *Service) startDueDrains(ctx context.Context) error {
	drains, err := s.DB.Read(ctx).DueDrains()
	for _, drain := range drains {
		err = errors.Join(err, s.handOver(ctx, drain))
	}
	return err
}

// handOver calls Nomad within the change, since only that keeps another server from calling the
// drain off in between, and spaces that have begun to move cannot be held back.
func (s *Service) handOver(ctx context.Context, drain model.PendingDrain) error {
	// A Nomad that hangs must not hold up the writers at every try.
	if err := s.Nomad.Ping(ctx); err != nil {
		return err
	}
	return s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if due, err := tx.DueDrains(); err != nil || !slices.Contains(due, drain) {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, longestHandOver)
		defer cancel()
		if err := s.Nomad.Drain(ctx, drain.NodeID, drain.Deadline); err != nil {
			return err
		}
		s.surveys.outdated.Store(true)
		return tx.RemovePendingDrain(drain.NodeID)
	})
}

func (s *Service) retireWarmSpaces(ctx context.Context) error {
	warm, err := s.DB.Read(ctx).WarmSpaces("")
	if err != nil || len(warm) == 0 {
		return err
	}
	out, err := s.Nomad.NodesOutOfService(ctx)
	for _, id := range out {
		if slices.ContainsFunc(warm, func(w model.WarmSpace) bool { return w.Space.NodeID == id && !w.Retired }) {
			err = errors.Join(err, s.DB.Change(ctx, model.System, func(tx *model.Tx) error { return tx.RetireWarmSpaces(id) }))
		}
	}
	return err
}

// resolvePools serves the spaces whose jobs may run in any pool. The others have that of their job.
func (s *Service) resolvePools(ctx context.Context) error {
	vague, err := s.DB.Read(ctx).Spaces(model.SpaceFilter{NodePool: nomad.AnyPool, State: wire.Running})
	if err != nil || len(vague) == 0 {
		return err
	}
	survey, err := s.survey(ctx)
	if _, lacks := errors.AsType[*nomad.Lack](err); lacks {
		return nil
	}
	if err != nil {
		return err
	}
	return s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		for _, space := range vague {
			at := slices.IndexFunc(survey.Nodes, func(node wire.Node) bool { return node.ID == space.NodeID })
			if at < 0 {
				continue
			}
			// Whatever made it stale brings another turn.
			space.NodePool = survey.Nodes[at].Pool
			if err := tx.SaveSpace(&space); err != nil && !errors.Is(err, model.ErrStale) {
				return err
			}
		}
		return nil
	})
}
