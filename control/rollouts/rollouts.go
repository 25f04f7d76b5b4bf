// Package rollouts updates or restarts many spaces, a few at a time. All of a rollout's
// progress is stored, so it survives a crash and does no space twice. It only asks
// things of spaces, as a person would, and leaves Nomad to the reconciler.
package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
)

// DefaultAtOnce and MostAtOnce bound how many spaces of a rollout are under way at a time.
const (
	DefaultAtOnce = 3
	MostAtOnce    = 50
)

const listLength = 100

// Service is the use cases of rollouts, for those who manage everyone's spaces.
type Service struct {
	DB     *model.DB
	Spaces *spaces.Service
	Hub    *live.Hub
}

// Start stores a rollout, which Run then carries out.
func (s *Service) Start(ctx context.Context, who model.Actor, request wire.NewRollout) (wire.Rollout, error) {
	steps, err := s.plan(ctx, who, request)
	if err != nil {
		return wire.Rollout{}, err
	}
	switch plan := planOf(request, steps); {
	case request.Expect != "" && request.Expect != plan.Digest:
		return wire.Rollout{}, model.Errorf(model.ErrConflict, "the spaces or their templates have changed since the preview; look at it again")
	case plan.Counts.Waiting == 0:
		return wire.Rollout{}, model.Errorf(model.ErrConflict, "there is no space to %s among those chosen", request.Kind)
	}
	rollout := model.Rollout{
		ID: model.NewID(), Kind: request.Kind, Selection: describeSelection(request), State: wire.RolloutRunning,
		AtOnce: cmp.Or(request.AtOnce, DefaultAtOnce), MaxFailures: request.MaxFailures, AdminID: who.UserID, AdminName: who.Name,
	}
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.AddRollout(&rollout, steps) }); err != nil {
		return wire.Rollout{}, err
	}
	return s.Get(ctx, who, rollout.ID)
}

// Resume lets a halted rollout go on, in the caller's name. The spaces that failed stay as they are.
func (s *Service) Resume(ctx context.Context, who model.Actor, id string) (wire.Rollout, error) {
	return s.change(ctx, who, id, func(tx *model.Tx, rollout *model.Rollout) error {
		if rollout.State != wire.RolloutHalted {
			return model.Errorf(model.ErrConflict, "the rollout is %s, and only a halted one can be resumed", rollout.State)
		}
		counts, err := tx.RolloutCounts(id)
		rollout.State, rollout.Reason, rollout.Forgiven = wire.RolloutRunning, "", counts.Failed
		rollout.AdminID, rollout.AdminName = who.UserID, who.Name
		return err
	})
}

// Cancel leaves alone the spaces that a rollout has not begun with. It undoes nothing.
func (s *Service) Cancel(ctx context.Context, who model.Actor, id string) (wire.Rollout, error) {
	return s.change(ctx, who, id, func(tx *model.Tx, rollout *model.Rollout) error {
		if rollout.State != wire.RolloutRunning && rollout.State != wire.RolloutHalted {
			return model.Errorf(model.ErrConflict, "the rollout is %s already", rollout.State)
		}
		rollout.State, rollout.Reason = wire.RolloutCancelled, fmt.Sprintf("Cancelled by %s", who.Name)
		return tx.SkipWaitingSteps(id, "The rollout was cancelled")
	})
}

func (s *Service) change(ctx context.Context, who model.Actor, id string, edit func(*model.Tx, *model.Rollout) error) (wire.Rollout, error) {
	if err := access.Require(who, access.ManageSpaces); err != nil {
		return wire.Rollout{}, err
	}
	err := s.DB.Change(ctx, who, func(tx *model.Tx) error {
		rollout, err := tx.Rollout(id)
		if err != nil {
			return err
		}
		if err := edit(tx, rollout); err != nil {
			return err
		}
		return tx.SaveRollout(rollout)
	})
	if err != nil {
		return wire.Rollout{}, err
	}
	return s.Get(ctx, who, id)
}

// Get describes one rollout with its steps.
func (s *Service) Get(ctx context.Context, who model.Actor, id string) (wire.Rollout, error) {
	if err := access.RequireRead(who, access.ManageSpaces); err != nil {
		return wire.Rollout{}, err
	}
	// The rollout is read first, so its steps are never behind its state.
	rollout, err := s.DB.Read(ctx).Rollout(id)
	if err != nil {
		return wire.Rollout{}, err
	}
	steps, err := s.DB.Read(ctx).RolloutSteps(id)
	described := view(*rollout)
	described.Steps, described.Counts = viewSteps(steps)
	return described, err
}

// List describes the latest rollouts, without their steps.
func (s *Service) List(ctx context.Context, who model.Actor) ([]wire.Rollout, error) {
	if err := access.RequireRead(who, access.ManageSpaces); err != nil {
		return nil, err
	}
	rollouts, err := s.DB.Read(ctx).Rollouts(listLength)
	views := make([]wire.Rollout, len(rollouts))
	for i, rollout := range rollouts {
		views[i] = view(rollout)
		if views[i].Counts, err = s.DB.Read(ctx).RolloutCounts(rollout.ID); err != nil {
			break
		}
	}
	return views, err
}

// Watch signals each change to any rollout, until ctx ends.
func (s *Service) Watch(ctx context.Context) <-chan struct{} {
	return s.Hub.Watch(ctx, live.AboutAny(model.RolloutChanged))
}

// Follow yields a rollout now, and again after each change, until ctx ends.
func (s *Service) Follow(ctx context.Context, who model.Actor, id string) iter.Seq2[wire.Rollout, error] {
	return live.Follow(ctx, s.Hub, live.About(model.RolloutChanged, id), func() (wire.Rollout, error) { return s.Get(ctx, who, id) })
}

func view(rollout model.Rollout) wire.Rollout {
	return wire.Rollout{
		ID: rollout.ID, Kind: rollout.Kind, Selection: rollout.Selection, Admin: rollout.AdminName, AtOnce: rollout.AtOnce,
		MaxFailures: rollout.MaxFailures, State: rollout.State, Reason: rollout.Reason, CreatedAt: rollout.CreatedAt,
	}
}

func viewSteps(steps []model.RolloutStep) (views []wire.RolloutStep, counts wire.RolloutCounts) {
	for _, step := range steps {
		counts.Add(step.State, 1)
		views = append(views, wire.RolloutStep{
			SpaceID: step.SpaceID, Space: step.SpaceName, FromVersion: step.FromVersion, ToVersion: step.ToVersion,
			Detaches: wire.List(step.Detaches), State: step.State, Detail: step.Detail,
		})
	}
	return wire.List(views), counts
}
