package timetable

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"weekdays 08:30":                   "weekdays 08:30",
		" Weekdays\u00a0at 8.30 ":          "weekdays 08:30",
		"8:30\u202fAM on Monday to Friday": "weekdays 08:30",
		"Mon – Fri 0830":                   "weekdays 08:30",
		"every day at 9":                   "daily 09:00",
		"12 a.m.":                          "daily 00:00",
		"weekends 12:15pm":                 "weekends 12:15",
		"Tuesdays & thurs 5pm":             "tue,thu 17:00",
		"mon-thu 9am, fri 10:00":           "mon,tue,wed,thu 09:00, fri 10:00",
		"9:00 weekdays; 11:00 sat":         "weekdays 09:00, sat 11:00",
		"fri-mon 7":                        "mon,fri,weekends 07:00",
		"Never":                            Off,
	} {
		if times, err := ParseTimes(typed); err != nil || times.String() != want {
			t.Errorf("%q: got %q, %v; want %q", typed, times, err, want)
		}
	}
	for typed, says := range map[string]string{
		"weekdays": "needs one time", "mon 8 9": "needs one time", "at": "needs one time", "daily 8, mon 9": "Monday two times",
		"mon 24:00": `"24:00"`, "13pm": `"13pm"`, "mon 8:60": `"8:60"`, "30 8 * * 1": `"30"`, "mon 9 utc": `"utc"`,
		strings.Repeat("mon ", 99): "too long",
	} {
		if _, err := ParseTimes(typed); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want an error with %q", typed, err, says)
		}
	}
}

func TestDurations(t *testing.T) {
	for typed, want := range map[string]string{"90m": "1h30m", " 2 Hours ": "2h", "1.5h": "1h30m", "1h 30 min": "1h30m", "2w": "14d", "OFF": Off, "0": Off} {
		if got, err := ParseDuration(typed); err != nil || Format(got) != want {
			t.Errorf("%q: got %v, %v; want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", "30", "-1h", "1s", "500ms", "2 months", "1h30", "99999999999999999999d"} {
		if got, err := ParseDuration(typed); err == nil {
			t.Errorf("%q: got %v, want an error", typed, got)
		}
	}
}

func TestNextAcrossClockChanges(t *testing.T) {
	for rule, tc := range map[string]struct{ zone, times, after, want string }{
		"the day that clocks go forward is short": {"Europe/Berlin", "08:30", "2027-03-27T07:30:00Z", "2027-03-28T06:30:00Z"},
		"the day that they go back is long":       {"Europe/Berlin", "08:30", "2027-10-30T06:30:00Z", "2027-10-31T07:30:00Z"},
		"a skipped time comes with the jump":      {"America/New_York", "02:30", "2027-03-14T00:00:00Z", "2027-03-14T07:00:00Z"},
		"a repeated time comes the first time":    {"America/New_York", "01:30", "2027-11-07T00:00:00Z", "2027-11-07T05:30:00Z"},
		"and not the second":                      {"America/New_York", "01:30", "2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"},
		"the same east of Greenwich":              {"Australia/Sydney", "02:30", "2027-04-03T12:00:00Z", "2027-04-03T15:30:00Z"},
		"a jump of half an hour":                  {"Australia/Lord_Howe", "02:15", "2027-10-02T12:00:00Z", "2027-10-02T15:30:00Z"},
		"a day without midnight":                  {"America/Havana", "00:00", "2027-03-13T12:00:00Z", "2027-03-14T05:00:00Z"},
		"a day without its last hour":             {"America/Nuuk", "23:30", "2027-03-27T12:00:00Z", "2027-03-28T00:59:00Z"},
		"the weekday is the local one":            {"Asia/Tokyo", "weekdays 08:30", "2027-01-08T00:00:00Z", "2027-01-10T23:30:00Z"},
		"one day a week":                          {"UTC", "fri 8", "2027-01-08T08:00:00Z", "2027-01-15T08:00:00Z"},
	} {
		got := must(ParseTimes(tc.times)).Next(must(time.Parse(time.RFC3339, tc.after)), must(time.LoadLocation(tc.zone)))
		if got.Format(time.RFC3339) != tc.want {
			t.Errorf("%s: got %v, want %s", rule, got, tc.want)
		}
	}
}

func TestEachLocalDayOfAYearHasOneStart(t *testing.T) {
	zones := []string{
		"Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Havana", "America/Santiago", "America/Nuuk",
		"Australia/Lord_Howe", "Pacific/Chatham", "Africa/Casablanca", "Africa/Cairo", "Antarctica/Troll", "Asia/Kathmandu",
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone")))
		var times Times
		for weekday := range times { // clocks change between 22:00 and 04:00
			if rapid.IntRange(0, 4).Draw(t, "set") > 0 {
				times[weekday] = slot{true, (22*60 + rapid.IntRange(0, 6*60).Draw(t, "minute")) % (24 * 60)}
			}
		}
		if back := must(ParseTimes(times.String())); back != times {
			t.Fatalf("%q reads back as %q", times, back)
		}
		at := time.Date(2026, 12, 31, 23, 59, 59, 0, zone)
		for date := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() == 2027; date = date.Add(day) {
			slot := times[date.Weekday()]
			if !slot.set {
				continue
			}
			at = times.Next(at, zone).In(zone)
			jump, _ := at.Add(time.Minute).ZoneBounds()
			if at.YearDay() != date.YearDay() || at.Hour()*60+at.Minute() != slot.minute && at.Sub(jump).Abs() > time.Minute {
				t.Fatalf("%q on %s: got %v", times, date.Format(time.DateOnly), at)
			}
		}
	})
}

func TestPolicyBoundsAnEarlierChoice(t *testing.T) {
	policy := Policy{MaxIdleTimeout: time.Hour, StartAt: "daily 09:00", FixedStart: true}
	for _, chosen := range []*time.Duration{nil, new(time.Duration), new(day)} {
		if got := policy.Idle(chosen); got != time.Hour {
			t.Errorf("idle timeout: got %v, want the maximum", got)
		}
	}
	if other, off := policy.Start("mon 07:00"), policy.Start(Off); other != policy.StartAt || off != Off {
		t.Errorf("a fixed start gave %q and %q", other, off)
	}
}

func TestALengthHasNoBounds(t *testing.T) {
	for typed, want := range map[string]time.Duration{"50ms": 50 * time.Millisecond, "10 min": 10 * time.Minute, "1d": day, "off": 0, "-1s": 0} {
		if got, valid := Length(typed); got != want || valid != (want > 0) {
			t.Errorf("%q: got %v, %v; want %v", typed, got, valid, want)
		}
	}
}
