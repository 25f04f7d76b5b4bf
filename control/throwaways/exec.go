package throwaways

import (
	"cmp"
	"context"
	"fmt"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// Exec runs one command in a throwaway space, from its making to its deletion. If ctx ends first, it is deleted at once.
func (s *Service) Exec(ctx context.Context, who model.Actor, request wire.Run) (wire.RunResult, error) {
	throwaway, err := s.Begin(ctx, who, request.NewThrowaway)
	if err != nil {
		return wire.RunResult{}, err
	}
	done, failure := s.execIn(ctx, who, throwaway, request.Exec)
	ending := wire.RunSucceeded
	if ctx.Err() != nil {
		ending = wire.RunAbandoned
	} else if failure != nil || done.ExitCode != 0 {
		ending = wire.RunFailed
	}
	if throwaway, err = s.End(context.WithoutCancel(ctx), who, throwaway.ID, ending, ctx.Err() == nil); err != nil {
		return wire.RunResult{}, err
	}

	result := wire.RunResult{ExecResult: done}
	if throwaway.Kept && throwaway.Space != nil {
		result.Kept = throwaway.Space.Name
	}
	switch {
	case failure != nil && throwaway.Ending == wire.RunTimedOut:
		result.TimedOut, result.ExitCode = true, wire.TimedOutCode
	case failure != nil && result.Kept != "":
		return result, fmt.Errorf("%w; space %q is kept", failure, result.Kept)
	case failure != nil:
		return result, failure
	}
	return result, nil
}

var errGone = model.Errorf(model.ErrConflict, "the space was deleted before the command could run")

func (s *Service) execIn(ctx context.Context, who model.Actor, throwaway wire.Throwaway, command wire.Exec) (wire.ExecResult, error) {
	if throwaway.Space == nil {
		return wire.ExecResult{}, errGone
	}
	ctx, cancel := context.WithDeadline(ctx, throwaway.Deadline)
	defer cancel()
	keep, err := s.Hold(ctx, who, throwaway.ID)
	if err != nil {
		return wire.ExecResult{}, err
	}
	go keep()
	for space, err := range s.Spaces.Follow(ctx, who, throwaway.Space.ID) {
		switch {
		case err != nil:
			return wire.ExecResult{}, err
		case space.State == wire.Running:
			return s.Spaces.Exec(ctx, who, space.ID, command)
		case space.State != wire.Starting:
			return wire.ExecResult{}, model.Errorf(model.ErrConflict, "the command did not run, because its space %s: %s", space.State.Predicate(), space.Reason)
		}
	}
	return wire.ExecResult{}, cmp.Or(ctx.Err(), errGone)
}
