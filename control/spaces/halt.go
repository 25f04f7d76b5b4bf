package spaces

import (
	"context"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// quietPeriod is longer than the pauses between an editor's attempts to reconnect.
const quietPeriod = 2 * time.Minute

// Halt asks for a space that was read in tx to stop. The caller saves the space.
func (s *Service) Halt(tx *model.Tx, space *model.Space, reason string) error {
	space.Want(model.WantStopped)
	space.StopReason, space.Schedule.QuietUntil = reason, time.Time{}
	if s.Agents.State(space.ID).Status.SSHClients > 0 {
		space.Schedule.QuietUntil = space.WantedAt.Add(quietPeriod)
	}
	return tx.SaveSchedule(space)
}

// Wake starts a stopped space for someone who is connecting. A stop that cut an SSH
// connection stands against programs until they have given up reconnecting.
func (s *Service) Wake(ctx context.Context, who model.Actor, ref string, wake wire.Wake) (wire.Space, error) {
	space, err := Find(s.DB.Read(ctx), who, access.Enter, ref)
	if err != nil {
		return wire.Space{}, err
	}
	if space.Wanted == model.WantRunning { // entering it takes no right to start it
		return s.view(who, space), nil
	}
	view, err := s.change(ctx, who, ref, func(tx *model.Tx, space *model.Space) (string, error) {
		switch now := model.Now(); {
		case space.Wanted == model.WantRunning:
			return "", nil
		case space.Failure != "":
			return "", model.Errorf(model.ErrConflict, "space %q failed: %s", space.Name, space.Failure)
		case wake.Unattended && keepsQuiet(space, now):
			space.Schedule.QuietUntil = now.Add(quietPeriod)
			return "", tx.SaveSchedule(space)
		}
		space.Want(model.WantRunning)
		return "Start requested by connecting", nil
	})
	if err == nil && view.State != wire.Starting && view.State != wire.Running {
		return wire.Space{}, model.Errorf(model.ErrConflict, "space %q was stopped under an open SSH connection, so reconnecting does not start it", view.Name)
	}
	return view, err
}

func keepsQuiet(space *model.Space, now time.Time) bool {
	until := space.Schedule.QuietUntil
	return until.After(space.WantedAt) && (now.Before(until) || space.State == wire.Stopping)
}
