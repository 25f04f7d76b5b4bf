package timetable

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The bounds of a duration. A shorter one would leave no time for a warning.
const (
	Shortest = 10 * time.Second
	Longest  = 3650 * day
)

var (
	// time.ParseDuration knows neither days nor words.
	amount = regexp.MustCompile(`(\d+(?:\.\d+)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|ms|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?) ?`)
	units  = map[byte]time.Duration{'w': 7 * day, 'd': day, 'h': time.Hour, 'm': time.Minute, 's': time.Second}
)

// ParseDuration reads text such as "1h30m" or "2 days". Off is zero.
// An error goes on from the name of the field that held the text.
func ParseDuration(text string) (time.Duration, error) {
	if text = tidy(text); isOff(text) {
		return 0, nil
	}
	length, valid := Length(text)
	if !valid {
		return 0, errors.New(`must be a duration such as "30m", "2h" or "7d", or "off"`)
	}
	if length < Shortest || length > Longest {
		return 0, fmt.Errorf("must be between %s and %s", Format(Shortest), Format(Longest))
	}
	return length.Round(time.Second), nil
}

// Length is ParseDuration for a limit that cannot be off, and has bounds of its own.
func Length(text string) (length time.Duration, valid bool) {
	if text = tidy(text); text == "" || len(text) > longestText || amount.ReplaceAllString(text, "") != "" {
		return 0, false
	}
	sum := 0.0
	for _, part := range amount.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseFloat(part[1], 64) // the pattern admits only numbers
		unit := units[part[2][0]]
		if part[2] == "ms" {
			unit = time.Millisecond
		}
		sum += number * float64(unit)
	}
	return time.Duration(min(sum, float64(2*Longest))), true // more would overflow
}

// Format writes a duration to the second, as ParseDuration reads it.
func Format(d time.Duration) string {
	var text strings.Builder
	d = d.Round(time.Second)
	for _, unit := range []byte("dhms") {
		if count := d / units[unit]; count > 0 {
			fmt.Fprintf(&text, "%d%c", count, unit)
		}
		d %= units[unit]
	}
	return cmp.Or(text.String(), Off)
}
