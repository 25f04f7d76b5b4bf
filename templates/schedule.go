package templates

import (
	"time"

	"github.com/yurt-spaces/yurt/internal/timetable"
)

func (l *loader) readSchedule(y yurtBlock) {
	policy := timetable.Policy{
		IdleTimeout:    l.period("idle_timeout", y.IdleTimeout),
		MaxIdleTimeout: l.period("max_idle_timeout", y.MaxIdleTimeout),
		MaxHold:        l.period("max_hold", y.MaxHold),
		FixedStart:     y.FixedStart,
	}
	if y.IdleTimeout != "" && !l.Failed() && policy.Idle(nil) != policy.IdleTimeout {
		l.Fault(l.yurt.find("idle_timeout"), "", "idle_timeout is above max_idle_timeout, which is %s", timetable.Format(policy.MaxIdleTimeout))
	}
	if y.MaxHold != "" && !l.Failed() && policy.MaxHold == 0 {
		l.Fault(l.yurt.find("max_hold"), `Write it like "12h".`, "max_hold cannot be off")
	}
	times, err := timetable.ParseTimes(y.StartAt)
	if err != nil {
		l.Fault(l.yurt.find("start_at"), "", "start_at %v", err)
	}
	if times != (timetable.Times{}) {
		policy.StartAt = times.String()
	}
	l.t.Schedule = policy
}

func (l *loader) period(attribute, text string) time.Duration {
	d, err := timetable.ParseDuration(text)
	if text != "" && err != nil {
		l.Fault(l.yurt.find(attribute), "", "%s %v", attribute, err)
	}
	return d
}
