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

// Run hands drains over to Nomad, and keeps the pools of spaces exact, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { s.afterChanges(ctx, drainPause, s.startDueDrains) })
	chores.Go(func() { s.afterChanges(ctx, poolPause, s.resolvePools) })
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
		failure := s.Nomad.Drain(ctx, drain.NodeID, drain.Deadline)
		if failure == nil {
			s.surveys.outdated.Store(true)
			failure = s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.RemovePendingDrain(drain.NodeID) })
		}
		err = errors.Join(err, failure)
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
