// Package timetable reads times and durations as people type them, and finds the
// instants that they stand for. It has no clock of its own, and does no I/O.
package timetable

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Off is how people say that they want none.
const Off = "off"

const (
	day         = 24 * time.Hour
	longestText = 200
	example     = `write it like "weekdays 08:30" or "mon-thu 9am, fri 10:00"`
)

// Times holds at most one time of day for each day of the week. The zero Times has none.
type Times [7]slot

type slot struct {
	set    bool
	minute int // of the day
}

var (
	meridiem   = regexp.MustCompile(`(\d) *([ap])\.?m\b\.?`)
	dash       = regexp.MustCompile(` *(?:-|–|—|\bto\b|\bthrough\b) *`)
	separators = regexp.MustCompile(`[,;&/]|\b(?:at|on|and|every|each)\b`)
	timeOfDay  = regexp.MustCompile(`^(\d{1,2})(?:[:.h]?(\d\d))?(am|pm)?$`)
	dayGroups  = map[string]string{
		"daily": "mon-sun", "day": "mon-sun", "everyday": "mon-sun",
		"weekday": "mon-fri", "workday": "mon-fri", "weekend": "sat-sun",
	}
)

func isOff(text string) bool { return slices.Contains([]string{Off, "never", "none", "0"}, text) }

func tidy(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

// ParseTimes reads days and their times, in either order. A time alone is for every day.
// An error goes on from the name of the field that held the text.
func ParseTimes(text string) (times Times, err error) {
	if len(text) > longestText {
		return times, errors.New("is too long; " + example)
	}
	if text = tidy(text); text == "" || isOff(text) {
		return times, nil
	}
	days, minutes, err := readWords(text)
	switch {
	case err != nil:
		return times, err
	case len(days) == 0 && len(minutes) == 1:
		days = append(days, readDays("daily"))
	case len(minutes) == 0 || len(days) != len(minutes):
		return times, errors.New("needs one time for each group of days; " + example)
	}
	for i, group := range days {
		for _, weekday := range group {
			if times[weekday].set && times[weekday].minute != minutes[i] {
				return Times{}, fmt.Errorf("gives %s two times, and a day can have one", weekday)
			}
			times[weekday] = slot{true, minutes[i]}
		}
	}
	return times, nil
}

// readWords returns the times of a text, and the groups of days that stand between them.
func readWords(text string) (days [][]time.Weekday, minutes []int, err error) {
	text = dash.ReplaceAllString(meridiem.ReplaceAllString(text, "${1}${2}m"), "-")
	inGroup := false
	for word := range strings.FieldsSeq(separators.ReplaceAllString(text, " ")) {
		named := readDays(word)
		switch minute, isTime := readTime(word); {
		case isTime:
			minutes = append(minutes, minute)
		case named == nil:
			return nil, nil, fmt.Errorf("has %q, which is neither a day nor a time of day; %s", word, example)
		case inGroup:
			days[len(days)-1] = append(days[len(days)-1], named...)
		default:
			days = append(days, named)
		}
		inGroup = named != nil
	}
	return days, minutes, nil
}

func readTime(word string) (minuteOfDay int, ok bool) {
	parts := timeOfDay.FindStringSubmatch(word)
	if parts == nil {
		return 0, false
	}
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(parts[2]) // absent means 0
	ok = hour < 24 && minute < 60
	if parts[3] != "" {
		ok = ok && hour >= 1 && hour <= 12
		hour %= 12
	}
	if parts[3] == "pm" {
		hour += 12
	}
	return hour*60 + minute, ok
}

func readDays(word string) (days []time.Weekday) {
	if span, named := dayGroups[strings.TrimSuffix(word, "s")]; named {
		word = span
	}
	from, to, isSpan := strings.Cut(word, "-")
	if !isSpan {
		to = from
	}
	first, last := readDay(from), readDay(to)
	if first < 0 || last < 0 {
		return nil
	}
	for ; first != last; first = (first + 1) % 7 {
		days = append(days, first)
	}
	return append(days, last)
}

func readDay(word string) time.Weekday {
	for weekday := range time.Weekday(7) {
		if len(word) >= 2 && strings.HasPrefix(strings.ToLower(weekday.String())+"s", word) {
			return weekday
		}
	}
	return -1
}

// String is the shortest usual way to write the times, which ParseTimes reads back.
func (t Times) String() string {
	var order []int
	names := map[int][]string{}
	for i := range time.Weekday(7) {
		weekday := (time.Monday + i) % 7
		if slot := t[weekday]; slot.set {
			if names[slot.minute] == nil {
				order = append(order, slot.minute)
			}
			names[slot.minute] = append(names[slot.minute], strings.ToLower(weekday.String()[:3]))
		}
	}
	if order == nil {
		return Off
	}
	shorten := strings.NewReplacer("mon,tue,wed,thu,fri,sat,sun", "daily", "mon,tue,wed,thu,fri", "weekdays", "sat,sun", "weekends")
	groups := make([]string, len(order))
	for i, minute := range order {
		groups[i] = fmt.Sprintf("%s %02d:%02d", shorten.Replace(strings.Join(names[minute], ",")), minute/60, minute%60)
	}
	return strings.Join(groups, ", ")
}
