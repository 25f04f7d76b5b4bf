// Package schedules starts spaces at set times, stops idle ones after a warning, and
// flags those that nobody uses. It only records what is wanted, as a person's request
// does, and deletes nothing. docs/schedules.md has the rules.
package schedules

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const (
	defaultHold        = time.Hour
	defaultUnusedAfter = 30 * 24 * time.Hour
)

// Service is the use cases of schedules.
type Service struct {
	DB     *model.DB
	Spaces *spaces.Service
	Agents *agents.Registry
	Hub    *live.Hub
}

// Edit changes a space's schedule, within what its template allows.
func (s *Service) Edit(ctx context.Context, who model.Actor, ref string, edit wire.ScheduleEdit) (wire.Space, error) {
	return s.change(ctx, who, ref, func(space *model.Space) (note string, err error) {
		schedule, faults := &space.Schedule, wire.FieldErrors{}
		before := describe(space)
		if edit.IdleTimeout != nil {
			if schedule.ChosenIdle, err = chooseIdle(schedule.Policy, *edit.IdleTimeout); err != nil {
				faults["idle_timeout"] = err.Error()
			}
		}
		if edit.StartAt != nil {
			if schedule.ChosenStart, err = chooseStart(schedule.Policy, *edit.StartAt); err != nil {
				faults["start_at"] = err.Error()
			}
		}
		schedule.StartDue, schedule.PlannedFor = space.NextStart(model.Now()), space.StartPlan()
		if after := describe(space); after != before {
			note = "Schedule changed: " + after
		}
		return note, faults.OrNil()
	})
}

func describe(space *model.Space) string {
	return fmt.Sprintf("idle timeout %s, start %s", timetable.Format(space.Schedule.IdleTimeout()), cmp.Or(space.StartPlan(), timetable.Off))
}

func wantsDefault(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || strings.EqualFold(text, "default")
}

func chooseIdle(policy timetable.Policy, text string) (chosen *time.Duration, err error) {
	if !wantsDefault(text) {
		chosen = new(time.Duration)
		if *chosen, err = timetable.ParseDuration(text); err == nil && policy.Idle(chosen) != *chosen {
			err = fmt.Errorf("can be at most %s with this template", timetable.Format(policy.MaxIdleTimeout))
		}
	}
	return chosen, err
}

func chooseStart(policy timetable.Policy, text string) (string, error) {
	if wantsDefault(text) {
		return "", nil
	}
	times, err := timetable.ParseTimes(text)
	if err == nil && policy.Start(times.String()) != times.String() {
		err = fmt.Errorf("is fixed by the template (%s), and can only be turned off", policy.Start(""))
	}
	return times.String(), err
}

// Hold keeps a space from being stopped for being idle. It replaces any earlier hold.
func (s *Service) Hold(ctx context.Context, who model.Actor, ref string, hold wire.Hold) (wire.Space, error) {
	return s.change(ctx, who, ref, func(space *model.Space) (string, error) {
		longest := space.Schedule.Policy.LongestHold()
		length, err := timetable.ParseDuration(cmp.Or(strings.TrimSpace(hold.Duration), timetable.Format(min(defaultHold, longest))))
		switch {
		case err != nil:
			return "", wire.FieldErrors{"duration": err.Error()}
		case length == 0:
			space.Schedule.HeldUntil = time.Time{}
			return "Hold ended", nil
		case length > longest:
			return "", wire.FieldErrors{"duration": fmt.Sprintf("can be at most %s with this template", timetable.Format(longest))}
		case space.Wanted != model.WantRunning:
			return "", model.Errorf(model.ErrConflict, "space %q %s; start it before holding it", space.Name, space.State.Predicate())
		}
		space.Schedule.HeldUntil = model.Now().Add(length)
		return "Idle stop held off for " + timetable.Format(length), nil
	})
}

// change edits a schedule in one transaction. The edit may return a line for the timeline.
func (s *Service) change(ctx context.Context, who model.Actor, ref string, edit func(*model.Space) (note string, err error)) (wire.Space, error) {
	space, err := spaces.Find(s.DB.Read(ctx), who, access.Manage, ref)
	if err != nil {
		return wire.Space{}, err
	}
	if err := s.adoptPolicy(ctx, space); err != nil {
		return wire.Space{}, err
	}
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		space, err := spaces.Find(tx.Queries, who, access.Manage, space.ID)
		if err != nil {
			return err
		}
		note, err := edit(space)
		if err != nil {
			return err
		}
		if err := tx.SaveSchedule(space); err != nil || note == "" {
			return err
		}
		return tx.Note(space, wire.Requested, note)
	})
	if err != nil {
		return wire.Space{}, err
	}
	return s.Spaces.Get(ctx, who, space.ID)
}

// adoptPolicy gives a space that has been updated the defaults and maximums of its new version.
func (s *Service) adoptPolicy(ctx context.Context, space *model.Space) error {
	if space.Schedule.PolicyVersion == space.Version {
		return nil
	}
	source, err := s.Spaces.Renderer.Source(ctx, space)
	if err != nil {
		return err
	}
	return s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error {
		latest, err := tx.Space(space.ID)
		if err != nil {
			return err
		}
		schedule := &latest.Schedule
		schedule.Policy, schedule.PolicyVersion = source.Schedule, space.Version
		if furthest := model.Now().Add(schedule.Policy.LongestHold()); schedule.HeldUntil.After(furthest) {
			schedule.HeldUntil = furthest
		}
		return tx.SaveSchedule(latest)
	})
}

// UnusedPeriod returns how long a space goes unused before it is flagged.
func (s *Service) UnusedPeriod(ctx context.Context, who model.Actor) (wire.UnusedPeriod, error) {
	if err := access.SignedIn(who); err != nil {
		return wire.UnusedPeriod{}, err
	}
	after, err := s.unusedAfter(ctx)
	return wire.UnusedPeriod{After: timetable.Format(after)}, err
}

// SetUnusedPeriod changes how long a space goes unused before it is flagged.
func (s *Service) SetUnusedPeriod(ctx context.Context, who model.Actor, period wire.UnusedPeriod) (wire.UnusedPeriod, error) {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return period, err
	}
	after, err := timetable.ParseDuration(period.After)
	if err != nil {
		return period, wire.FieldErrors{"after": err.Error()}
	}
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.SetSetting(model.UnusedAfter, after) })
	return wire.UnusedPeriod{After: timetable.Format(after)}, err
}

func (s *Service) unusedAfter(ctx context.Context) (time.Duration, error) {
	after := defaultUnusedAfter
	err := s.DB.Read(ctx).Setting(model.UnusedAfter, &after)
	return after, err
}
