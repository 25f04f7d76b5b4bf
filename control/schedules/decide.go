package schedules

import (
	"fmt"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const (
	// latestStart is how late a start may be, after the server was away at its time.
	latestStart = time.Hour
	// useGrain is how often the last use of a space in use is written down.
	useGrain = time.Hour
)

// facts is all that a decision rests on.
type facts struct {
	sighting
	space       *model.Space
	now         time.Time
	unusedAfter time.Duration
}

// sighting is what a space's agent has told this server.
type sighting struct {
	connected            bool
	lastActive, lastUsed time.Time
	// watchedSince is since when the space has been running in plain view. A warning
	// from before then may have reached nobody, or nobody could act on it.
	watchedSince time.Time
}

type action int

const (
	none action = iota
	start
	warn
	stop
)

// step is a schedule as it should now be, and what to do about the space.
type step struct {
	schedule model.Schedule
	action   action
	reason   string   // for the action
	notes    []string // for the timeline
}

func (s *step) do(action action, format string, args ...any) {
	s.action, s.reason = action, fmt.Sprintf(format, args...)
	s.notes = append(s.notes, s.reason)
}

func (s *step) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func decide(f facts) step {
	next := step{schedule: f.space.Schedule}
	if f.space.Wanted != model.WantDeleted && f.space.Schedule.PolicyVersion == f.space.Version {
		next.decideStart(f)
		next.decideStop(f)
		next.decideUse(f)
	}
	return next
}

func (s *step) decideStart(f facts) {
	due := f.space.NextStart(f.now)
	s.schedule.StartDue, s.schedule.PlannedFor = due, f.space.StartPlan()
	if due.IsZero() || due.After(f.now) {
		return
	}
	s.schedule.StartDue = f.space.StartAfter(f.now)
	switch recent := model.Latest(due, f.space.StartAfter(f.now.Add(-latestStart))); {
	case f.space.Wanted == model.WantRunning:
		if !recent.After(f.now) {
			s.schedule.StartedAt = recent // whoever comes gets the whole idle timeout
		}
	case recent.After(f.now):
		s.note("Missed the start at %s, because Yurt was not running", due.In(f.space.Zone()).Format("Mon 2 Jan 15:04 MST"))
	case f.space.WantedAt.Before(recent): // a stop since then is the later word
		s.schedule.StartedAt = recent
		s.do(start, "Scheduled start (%s)", f.space.StartPlan())
	}
}

func (s *step) decideStop(f facts) {
	schedule := &s.schedule
	running := f.space.Wanted == model.WantRunning && f.space.State == wire.Running
	if running && !f.connected {
		return // silence is no evidence of idleness
	}
	deadline := schedule.IdleDeadline(f.lastActive)
	stopAt, warned := schedule.NextStop(f.lastActive, f.now)
	switch {
	case !running || stopAt.IsZero() || !warned && f.now.Before(deadline.Add(-schedule.Warning())):
		schedule.WarnedAt, schedule.StopDue = time.Time{}, time.Time{}
	case !warned || schedule.WarnedAt.Before(f.watchedSince):
		schedule.WarnedAt, schedule.StopDue = f.now, model.Latest(deadline, f.now.Add(schedule.Warning()))
		s.do(warn, "Idle: it stops in %s unless it is used or held", timetable.Format(schedule.StopDue.Sub(f.now)))
	case !f.now.Before(stopAt):
		schedule.WarnedAt, schedule.StopDue = time.Time{}, time.Time{}
		s.do(stop, "Stopped because it was idle for %s", timetable.Format(schedule.IdleTimeout()))
	}
}

func (s *step) decideUse(f facts) {
	schedule := &s.schedule
	lastUsed := model.Latest(schedule.LastUsedAt, f.lastUsed)
	unused := f.unusedAfter > 0 && f.now.Sub(lastUsed) >= f.unusedAfter
	if lastUsed.After(schedule.LastUsedAt) && (!f.connected || unused != schedule.Unused || f.now.Sub(schedule.LastUsedAt) >= useGrain) {
		schedule.LastUsedAt = lastUsed
	}
	if unused && !schedule.Unused {
		s.note("Flagged as unused, after %s; nothing is deleted for that", timetable.Format(f.unusedAfter))
	}
	schedule.Unused = unused
}
