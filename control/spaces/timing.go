package spaces

import (
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

// timing reads only memory, so that a list costs no more for it.
func (s *Service) timing(space *model.Space) wire.Timing {
	now, schedule, agent := model.Now(), &space.Schedule, s.Agents.State(space.ID)
	timing := wire.Timing{LastUsedAt: model.Latest(schedule.LastUsedAt, agent.Status.LastUsed).UTC(), Unused: schedule.Unused}
	if space.Wanted != model.WantDeleted {
		timing.NextStart = space.NextStart(now).UTC()
	}
	if schedule.HeldUntil.After(now) {
		timing.HeldUntil = schedule.HeldUntil.UTC()
	}
	if space.State == wire.Running && agent.Connected {
		stop, warned := schedule.NextStop(agent.Status.LastActive, now)
		timing.NextStop, timing.IdleWarning = stop.UTC(), warned
	}
	return timing
}

func scheduleOf(space *model.Space) wire.Schedule {
	schedule, policy := &space.Schedule, space.Schedule.Policy
	view := wire.Schedule{
		IdleTimeout: timetable.Format(schedule.IdleTimeout()), StartAt: schedule.StartAt(), Timezone: space.Timezone(),
		Chosen:         wire.ScheduleText{StartAt: schedule.ChosenStart},
		Defaults:       wire.ScheduleText{IdleTimeout: timetable.Format(policy.Idle(nil)), StartAt: policy.Start("")},
		MaxIdleTimeout: timetable.Format(policy.MaxIdleTimeout), MaxHold: timetable.Format(policy.LongestHold()), FixedStart: policy.FixedStart,
	}
	if schedule.ChosenIdle != nil {
		view.Chosen.IdleTimeout = timetable.Format(*schedule.ChosenIdle)
	}
	return view
}
