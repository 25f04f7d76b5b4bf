package timetable

import "time"

// Next returns the first of the times that comes after an instant, or zero if there are none.
// Each local day has one instant, also when its clocks skip or repeat the time.
func (t Times) Next(after time.Time, zone *time.Location) time.Time {
	year, month, today := after.In(zone).Date()
	for ahead := range len(t) + 1 {
		date := time.Date(year, month, today+ahead, 0, 0, 0, 0, time.UTC)
		if slot := t[date.Weekday()]; slot.set {
			if at := whenClocksShow(date.Add(time.Duration(slot.minute)*time.Minute), zone); at.After(after) {
				return at
			}
		}
	}
	return time.Time{}
}

// whenClocksShow finds when a zone's clocks first reach a reading, given as if it were UTC.
// time.Date makes no promise about a reading that is skipped or repeated.
func whenClocksShow(reading time.Time, zone *time.Location) time.Time {
	offset := func(at time.Time) time.Duration {
		_, seconds := at.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(reading.Add(-day)), offset(reading.Add(day))
	for _, candidate := range []time.Duration{before, after} {
		if at := reading.Add(-candidate); offset(at) == candidate {
			return at
		}
	}
	jump, _ := reading.Add(-before).In(zone).ZoneBounds()
	if jump.Day() != reading.Day() { // as in Nuuk, whose clocks skip the day's last hour
		jump = jump.Add(-time.Minute)
	}
	return jump.UTC()
}
