package timetable

import (
	"cmp"
	"time"
)

// Policy is a template's defaults and maximums. The zero Policy schedules nothing, and leaves owners free.
type Policy struct {
	IdleTimeout    time.Duration `json:"idle_timeout,omitempty"`
	MaxIdleTimeout time.Duration `json:"max_idle_timeout,omitempty"`
	MaxHold        time.Duration `json:"max_hold,omitempty"`
	StartAt        string        `json:"start_at,omitempty"`
	FixedStart     bool          `json:"fixed_start,omitempty"` // owners may only turn StartAt off
}

// Idle is the idle timeout of a space whose owner has made this choice, or none. Zero is off.
func (p Policy) Idle(chosen *time.Duration) time.Duration {
	timeout := p.IdleTimeout
	if chosen != nil {
		timeout = *chosen
	}
	if p.MaxIdleTimeout > 0 && (timeout == 0 || timeout > p.MaxIdleTimeout) {
		return p.MaxIdleTimeout
	}
	return timeout
}

// Start is the start times of a space whose owner has made this choice, or none.
func (p Policy) Start(chosen string) string {
	if p.FixedStart && chosen != Off {
		chosen = ""
	}
	return cmp.Or(chosen, p.StartAt, Off)
}

// LongestHold is how far ahead one hold may reach.
func (p Policy) LongestHold() time.Duration { return cmp.Or(p.MaxHold, 7*day) }
