package model

import (
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/internal/timetable"
)

// UnusedAfter is the setting for how long a space goes unused before it is flagged.
const UnusedAfter SettingName = "unused_after"

const longestWarning = 10 * time.Minute

// Schedule is when a space starts and stops by itself. A zero time is none.
type Schedule struct {
	SpaceID       string           `gorm:"primaryKey"`
	Policy        timetable.Policy `gorm:"serializer:json"`
	PolicyVersion int              // the version of the template that Policy was copied from

	// What the owner chose in place of the template's defaults.
	ChosenIdle  *time.Duration
	ChosenStart string

	PlannedFor string // the times and the zone that StartDue was worked out from
	StartDue   time.Time
	StartedAt  time.Time // when a start time last came

	HeldUntil time.Time
	WarnedAt  time.Time
	StopDue   time.Time // the stop that the warning announced

	QuietUntil time.Time // until then, an SSH client that reconnects does not undo a stop
	LastUsedAt time.Time
	Unused     bool
}

// IdleTimeout is how long the space may be idle. Zero is for ever.
func (s *Schedule) IdleTimeout() time.Duration { return s.Policy.Idle(s.ChosenIdle) }

// StartAt is when the space starts, as people write it.
func (s *Schedule) StartAt() string { return s.Policy.Start(s.ChosenStart) }

// Warning is how long before an idle stop people hear of it.
func (s *Schedule) Warning() time.Duration { return min(longestWarning, s.IdleTimeout()/2) }

// IdleDeadline is when the space will have been idle for too long.
func (s *Schedule) IdleDeadline(lastActive time.Time) time.Time {
	return Latest(Latest(lastActive, s.StartedAt).Add(s.IdleTimeout()), s.HeldUntil)
}

// NextStop is when a running space stops if it stays idle, and whether people have been warned of that.
func (s *Schedule) NextStop(lastActive, now time.Time) (at time.Time, warned bool) {
	if s.IdleTimeout() == 0 {
		return time.Time{}, false
	}
	deadline := s.IdleDeadline(lastActive)
	if !deadline.After(s.StopDue) {
		return s.StopDue, true
	}
	return Latest(deadline, now.Add(s.Warning())), false
}

// Latest is the last of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Timezone names the zone that a space's start times are in.
func (s *Space) Timezone() string {
	if s.OwnerID == nil {
		return "UTC"
	}
	return s.Owner.Timezone
}

// Zone is the space's Timezone.
func (s *Space) Zone() *time.Location {
	zone, err := time.LoadLocation(s.Timezone())
	if err != nil {
		return time.UTC // a zone is checked before it is stored
	}
	return zone
}

// StartPlan changes whenever a space's next start must be worked out afresh.
func (s *Space) StartPlan() string {
	if s.OwnerID == nil || s.Owner.Suspended || s.Schedule.StartAt() == timetable.Off {
		return ""
	}
	return s.Schedule.StartAt() + " " + s.Timezone()
}

// StartAfter is the first of a space's start times after an instant.
func (s *Space) StartAfter(instant time.Time) time.Time {
	if s.StartPlan() == "" {
		return time.Time{}
	}
	times, _ := timetable.ParseTimes(s.Schedule.StartAt()) // checked before it was stored
	return times.Next(instant, s.Zone())
}

// NextStart is when a space next starts by itself.
func (s *Space) NextStart(now time.Time) time.Time {
	if s.Schedule.PlannedFor == s.StartPlan() {
		return s.Schedule.StartDue
	}
	return s.StartAfter(now)
}

// SaveSchedule stores the schedule of a space that was read in this change.
func (tx *Tx) SaveSchedule(space *Space) error {
	tx.announce(space.Changed(SpaceChanged))
	return tx.db.Select("*").Updates(&space.Schedule).Error
}

// ScheduledSpaces lists the spaces with these IDs or owners, or with none every owned space, without their volumes.
func (q Queries) ScheduledSpaces(ids ...string) ([]Space, error) {
	query := q.db.Joins("Owner").Joins("Template").Joins("Schedule").Where("spaces.owner_id IS NOT NULL")
	if len(ids) > 0 {
		query = query.Where("spaces.id IN ? OR spaces.owner_id IN ?", ids, ids)
	}
	return all[Space](query)
}
