package schedules

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// monday is 08:00 in Berlin.
var monday = time.Date(2027, 1, 4, 7, 0, 0, 0, time.UTC)

func at(minutes int) time.Time { return monday.Add(time.Duration(minutes) * time.Minute) }

func stoppedSpace(zone, startAt string) *model.Space {
	return &model.Space{
		OwnerID: new("ana"), Owner: &model.User{Timezone: zone}, Wanted: model.WantStopped, State: wire.Stopped,
		Schedule: model.Schedule{ChosenStart: startAt, LastUsedAt: monday},
	}
}

func runningSpace(timeout time.Duration) *model.Space {
	return &model.Space{Wanted: model.WantRunning, State: wire.Running, Schedule: model.Schedule{ChosenIdle: &timeout, LastUsedAt: monday}}
}

func TestStarts(t *testing.T) {
	const day = 24 * 60
	for rule, tc := range map[string]struct {
		change    func(*model.Space)
		now, next int
		want      action
		says      string
	}{
		"not early":                       {nil, 29, 30, none, ""},
		"on time":                         {nil, 30, day + 30, start, "weekdays 08:30 Europe/Berlin"},
		"a little late":                   {nil, 80, day + 30, start, "Scheduled"},
		"not long after":                  {nil, 100, day + 30, none, "Missed the start at Mon 4 Jan 08:30 CET"},
		"today's, after days away":        {nil, 3*day + 40, 4*day + 30, start, "Scheduled"},
		"not after a later stop":          {func(s *model.Space) { s.WantedAt = at(31) }, 32, day + 30, none, ""},
		"no restart of a running space":   {func(s *model.Space) { s.Wanted = model.WantRunning }, 30, day + 30, none, ""},
		"never one being deleted":         {func(s *model.Space) { s.Wanted = model.WantDeleted }, 30, 30, none, ""},
		"a new zone moves it":             {func(s *model.Space) { s.Owner.Timezone = "Europe/London" }, 30, 90, none, ""},
		"a new zone's past is not missed": {func(s *model.Space) { s.Owner.Timezone = "Europe/Athens" }, 10, day - 30, none, ""},
	} {
		space := stoppedSpace("Europe/Berlin", "weekdays 08:30")
		space.Schedule = decide(facts{space: space, now: monday}).schedule
		if tc.change != nil {
			tc.change(space)
		}
		got := decide(facts{space: space, now: at(tc.now)})
		if notes := strings.Join(got.notes, ""); got.action != tc.want || !got.schedule.StartDue.Equal(at(tc.next)) ||
			!strings.Contains(notes, tc.says) || tc.says == "" && notes != "" {
			t.Errorf("%s: got action %d, next %v, %q; want %d, %v, %q", rule, got.action, got.schedule.StartDue, notes, tc.want, at(tc.next), tc.says)
		}
	}
}

func TestIdleStops(t *testing.T) {
	warned := func(f *facts) { f.space.Schedule.WarnedAt, f.space.Schedule.StopDue = at(50), at(60) }
	for rule, tc := range map[string]struct {
		change func(*facts)
		now    int
		want   action
		due    time.Time
	}{
		"not idle for long":                {func(*facts) {}, 49, none, time.Time{}},
		"warned ten minutes ahead":         {func(*facts) {}, 50, warn, at(60)},
		"never stopped unwarned":           {func(*facts) {}, 500, warn, at(510)},
		"warned once":                      {warned, 59, none, at(60)},
		"stopped as announced":             {warned, 60, stop, time.Time{}},
		"warned again after an outage":     {func(f *facts) { warned(f); f.watchedSince = at(70) }, 70, warn, at(80)},
		"activity withdraws the warning":   {func(f *facts) { warned(f); f.lastActive = at(59) }, 60, none, time.Time{}},
		"so does a hold":                   {func(f *facts) { warned(f); f.space.Schedule.HeldUntil = at(90) }, 60, none, time.Time{}},
		"a hold ends with a warning":       {func(f *facts) { f.space.Schedule.HeldUntil = at(90) }, 80, warn, at(90)},
		"a start time renews the timeout":  {func(f *facts) { warned(f); f.space.Schedule.StartedAt = at(55) }, 60, none, time.Time{}},
		"an absent agent proves nothing":   {func(f *facts) { warned(f); f.connected = false }, 60, none, at(60)},
		"a starting space is left alone":   {func(f *facts) { f.space.State = wire.Starting }, 500, none, time.Time{}},
		"off unless set":                   {func(f *facts) { f.space.Schedule.ChosenIdle = nil }, 500, none, time.Time{}},
		"an old version's rule is not run": {func(f *facts) { warned(f); f.space.Version++ }, 60, none, at(60)},
	} {
		f := facts{space: runningSpace(time.Hour), now: at(tc.now), sighting: sighting{connected: true, lastActive: monday, watchedSince: monday}}
		tc.change(&f)
		if got := decide(f); got.action != tc.want || !got.schedule.StopDue.Equal(tc.due) {
			t.Errorf("%s: got action %d, stop at %v; want %d, %v", rule, got.action, got.schedule.StopDue, tc.want, tc.due)
		}
	}
}

func TestUseIsWrittenRarelyAndFlagsNothingElse(t *testing.T) {
	space, writes := runningSpace(0), 0
	f := facts{space: space, unusedAfter: 24 * time.Hour, sighting: sighting{connected: true}}
	for minute := 1; minute <= 150; minute++ {
		f.now, f.lastUsed, f.connected = at(minute), at(minute), minute < 150
		if next := decide(f); next.schedule != space.Schedule {
			space.Schedule = next.schedule
			writes++
		}
	}
	if writes != 3 || !space.Schedule.LastUsedAt.Equal(at(150)) {
		t.Errorf("got %d writes and last use %v; want one an hour and one at the end", writes, space.Schedule.LastUsedAt)
	}
	f.now = at(150 + 24*60)
	next := decide(f)
	if space.Schedule = next.schedule; !next.schedule.Unused || next.action != none {
		t.Errorf("a day later: got %+v, want only the flag", next)
	}
	if f.lastUsed = f.now; decide(f).schedule.Unused {
		t.Error("use did not clear the flag")
	}
}

func TestOneStartADayAcrossClockChanges(t *testing.T) {
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Nuuk", "Australia/Lord_Howe"}
	rapid.Check(t, func(t *rapid.T) {
		typed := time.Date(0, 1, 1, 23, rapid.IntRange(0, 270).Draw(t, "minute"), 0, 0, time.UTC).Format("15:04")
		space := stoppedSpace(rapid.SampledFrom(zones).Draw(t, "zone"), typed)
		zone := space.Zone()
		_, change := monday.AddDate(0, rapid.SampledFrom([]int{0, 6}).Draw(t, "half"), 0).In(zone).ZoneBounds()
		starts := map[int]int{}
		for now := change.Add(-96 * time.Hour); now.Before(change.Add(72 * time.Hour)); {
			next := decide(facts{space: space, now: now})
			if space.Schedule = next.schedule; next.action == start {
				starts[next.schedule.StartedAt.In(zone).YearDay()]++
				space.WantedAt = now // its owner stops it again at once
			}
			now = now.Add(time.Duration(rapid.IntRange(10, 59).Draw(t, "gap")) * time.Minute)
		}
		for day := change.YearDay() - 2; day <= change.YearDay()+1; day++ {
			if starts[day] != 1 {
				t.Fatalf("day %d had %d starts: %v", day, starts[day], starts)
			}
		}
	})
}

// Whatever happens, a stop follows a whole warning in plain view, a whole timeout of idleness, and any hold.
func TestEveryStopIsFair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timeout := time.Duration(rapid.IntRange(10, 100).Draw(t, "timeout")) * time.Second
		space, now, active := runningSpace(timeout), monday, monday
		w, warnedAt := &watched{space: space}, time.Time{}
		events := rapid.SliceOfN(rapid.IntRange(0, 60), 0, 200).Draw(t, "events")
		for i := range len(events) + 400 {
			now = now.Add(time.Second)
			switch event := append(events, -1)[min(i, len(events))]; event {
			case 10:
				active = now
			case 20:
				space.Schedule.HeldUntil = now.Add(time.Duration(i) * time.Second)
			case 30: // the server restarts
				w, warnedAt = &watched{space: space}, time.Time{}
			case 40: // its machine sleeps
				now, warnedAt = now.Add(time.Hour), time.Time{}
			}
			w.see(true, protocol.Status{LastActive: active}, now)
			next := decide(facts{sighting: w.sighting, space: space, now: now})
			switch space.Schedule = next.schedule; next.action {
			case warn:
				warnedAt = now
			case stop:
				if warnedAt.Before(active) || now.Sub(warnedAt) < timeout/2 || now.Sub(active) < timeout || now.Before(space.Schedule.HeldUntil) {
					t.Fatalf("stopped at %v: warned %v, active %v, held until %v", now, warnedAt, active, space.Schedule.HeldUntil)
				}
				return
			}
		}
		t.Fatal("it was never stopped")
	})
}
