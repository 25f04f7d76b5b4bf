package wire

import "time"

// Schedule is when a space starts and stops by itself, and what its template allows.
type Schedule struct {
	IdleTimeout string       `json:"idle_timeout" doc:"How long it may be idle before it stops, such as 2h; or off."`
	StartAt     string       `json:"start_at" doc:"When it starts, such as weekdays 08:30; or off."`
	Timezone    string       `json:"timezone" doc:"The owner's, which start_at is in."`
	Chosen      ScheduleText `json:"chosen" doc:"What the owner chose. An empty field follows the template."`
	Defaults    ScheduleText `json:"defaults" doc:"What the template gives."`

	MaxIdleTimeout string `json:"max_idle_timeout" doc:"Off if there is no maximum."`
	MaxHold        string `json:"max_hold"`
	FixedStart     bool   `json:"fixed_start" doc:"The owner may turn the template's start times off, but set no others."`
}

// ScheduleText is the two settings of a schedule.
type ScheduleText struct {
	IdleTimeout string `json:"idle_timeout"`
	StartAt     string `json:"start_at"`
}

// ScheduleEdit changes the settings that it holds.
type ScheduleEdit struct {
	IdleTimeout *string `json:"idle_timeout,omitempty" maxLength:"100" doc:"Such as 2h; off; or default, for the template's."`
	StartAt     *string `json:"start_at,omitempty" maxLength:"200" doc:"Such as weekdays 08:30; off; or default, for the template's."`
}

// Timing is what a space's schedule comes to just now.
type Timing struct {
	NextStart   time.Time `json:"next_start,omitzero" required:"false" doc:"When it next starts by itself."`
	NextStop    time.Time `json:"next_stop,omitzero" required:"false" doc:"When it stops, if it is idle from now on."`
	IdleWarning bool      `json:"idle_warning" doc:"It is idle, and next_stop is near."`
	HeldUntil   time.Time `json:"held_until,omitzero" required:"false" doc:"It is not stopped for being idle before then."`
	LastUsedAt  time.Time `json:"last_used_at" doc:"When someone last used it, or else when it was created."`
	Unused      bool      `json:"unused" doc:"Nobody has used it for the period that admins set."`
}

// Hold keeps a space from being stopped for being idle.
type Hold struct {
	Duration string `json:"duration,omitempty" maxLength:"100" doc:"From now, such as 3h; or off, to end a hold. Default: 1h."`
}

// Wake asks for a stopped space to start because someone is connecting to it.
type Wake struct {
	Unattended bool `json:"unattended,omitempty" doc:"A program is connecting, and may only be retrying a connection that the stop cut."`
}

// UnusedPeriod says which spaces are flagged as unused.
type UnusedPeriod struct {
	After string `json:"after" maxLength:"100" doc:"Such as 30d; or off."`
}
