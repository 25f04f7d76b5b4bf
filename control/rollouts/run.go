package rollouts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

const retryInterval = 2 * time.Second

// Run carries out rollouts until ctx ends.
func (s *Service) Run(ctx context.Context) {
	changed := s.Hub.Watch(ctx, live.AboutAny(model.RolloutChanged, model.SpaceChanged))
	for {
		ids, err := s.DB.Read(ctx).BusyRollouts()
		for _, id := range ids {
			err = errors.Join(err, s.advance(ctx, id))
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("a rollout's step failed and will be tried again", "error", err)
		}
		select {
		case <-changed:
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return
		}
	}
}

// advance follows the spaces that are under way, then takes up more. What it stores wakes Run again.
func (s *Service) advance(ctx context.Context, id string) error {
	rollout, err := s.DB.Read(ctx).Rollout(id)
	if err != nil {
		return err
	}
	admin, err := s.adminOf(ctx, rollout)
	if err != nil {
		return err
	}
	working, err := s.DB.Read(ctx).RolloutStepsIn(id, wire.StepWorking, MostAtOnce)
	if err != nil {
		return err
	}
	for _, step := range working {
		if err := s.work(ctx, admin, rollout.Kind, step); err != nil {
			return err
		}
	}
	return s.DB.Change(ctx, model.System, func(tx *model.Tx) error { return steer(tx, id, admin) })
}

// adminOf returns the rollout's admin with the rights that they have now: none, if the account is gone or suspended.
func (s *Service) adminOf(ctx context.Context, rollout *model.Rollout) (model.Actor, error) {
	user, err := s.DB.Read(ctx).User(rollout.AdminID)
	if errors.Is(err, model.ErrNotFound) || err == nil && user.Suspended {
		return model.Actor{UserID: rollout.AdminID}, nil
	}
	if err != nil {
		return model.Actor{}, err
	}
	return s.DB.Read(ctx).ActorOf(user)
}

// steer finishes or halts a running rollout, or fills its free places.
func steer(tx *model.Tx, id string, admin model.Actor) error {
	rollout, err := tx.Rollout(id)
	if err != nil || rollout.State != wire.RolloutRunning || rollout.AdminID != admin.UserID {
		return err
	}
	counts, err := tx.RolloutCounts(id)
	if err != nil {
		return err
	}
	switch failures := counts.Failed - rollout.Forgiven; {
	case counts.Waiting+counts.Working == 0:
		rollout.State = wire.RolloutFinished
	case counts.Waiting == 0:
		return nil
	case failures > rollout.MaxFailures:
		rollout.State, rollout.Reason = wire.RolloutHalted, english.Plural(failures, "space", "")+" failed"
	case !access.Can(admin, access.ManageSpaces):
		rollout.State, rollout.Reason = wire.RolloutHalted, rollout.AdminName+" may no longer manage spaces"
	default:
		return takeUp(tx, id, rollout.AtOnce-counts.Working)
	}
	return tx.SaveRollout(rollout)
}

func takeUp(tx *model.Tx, id string, places int) error {
	steps, err := tx.RolloutStepsIn(id, wire.StepWaiting, places)
	for _, step := range steps {
		step.State = wire.StepWorking
		err = errors.Join(err, tx.SaveRolloutStep(&step))
	}
	return err
}

func (s *Service) work(ctx context.Context, admin model.Actor, kind wire.RolloutKind, before model.RolloutStep) error {
	step := before
	space, err := s.DB.Read(ctx).Space(step.SpaceID)
	switch {
	case errors.Is(err, model.ErrNotFound), err == nil && space.Wanted == model.WantDeleted:
		step.State, step.Detail = wire.StepSkipped, isDeleted
	case err != nil:
		return err
	case step.Requested:
		step.State, step.Detail = outcome(space)
	case kind == wire.RestartRollout:
		return s.DB.Change(ctx, admin, func(tx *model.Tx) error { return restart(tx, step) })
	default:
		s.update(ctx, admin, space, &step)
	}
	if step.State == before.State && step.Detail == before.Detail && step.Requested == before.Requested {
		return nil
	}
	return s.DB.Change(ctx, model.System, func(tx *model.Tx) error { return tx.SaveRolloutStep(&step) })
}

// restart asks and records that it has asked in one change, since asking twice would restart twice.
func restart(tx *model.Tx, step model.RolloutStep) error {
	space, err := tx.Space(step.SpaceID)
	if err != nil {
		return err
	}
	if space.Wanted != model.WantRunning {
		step.State, step.Detail = wire.StepSkipped, notRunning
		return tx.SaveRolloutStep(&step)
	}
	space.Want(model.WantRunning)
	step.Requested = true
	return errors.Join(tx.SaveSpace(space), tx.Note(space, wire.Requested, "Restart requested"), tx.SaveRolloutStep(&step))
}

// update can be repeated after a crash: an update to the version that a space is on changes nothing.
func (s *Service) update(ctx context.Context, admin model.Actor, space *model.Space, step *model.RolloutStep) {
	if space.Version != step.FromVersion && space.Version != step.ToVersion {
		step.State, step.Detail = wire.StepSkipped, fmt.Sprintf("It was moved to version %d meanwhile", space.Version)
		return
	}
	switch _, err := s.Spaces.Update(ctx, admin, space.ID, wire.Update{Version: step.ToVersion}); {
	case err == nil:
		step.Requested = true
	case passing(err):
		step.Detail = "Waiting for Nomad"
	default:
		step.State, step.Detail = wire.StepFailed, cannotUpdate(err)
	}
}

// outcome counts a space that runs with a complaint, such as a failed start-up script, as failed.
func outcome(space *model.Space) (wire.StepState, string) {
	switch {
	case space.State == wire.Stopped:
		return wire.StepDone, "It stays stopped"
	case space.RunsWell():
		return wire.StepDone, "It is running"
	case space.State.Settled():
		return wire.StepFailed, space.Reason
	}
	return wire.StepWorking, space.Reason
}
