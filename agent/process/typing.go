//go:build unix

package process

import "regexp"

// reports is what a terminal sends unprompted by its user: changes of focus, and
// answers about its cursor, its kind, its modes, its size and its colours.
var reports = regexp.MustCompile(`^(?:\x1b\[[IO]|\x1b\[[?>]?[\d;]+(?:[Rcnt]|\$y)|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\))*$`)

// IsTyping reports whether input for a terminal comes from a person.
func IsTyping(input []byte) bool { return !reports.Match(input) }
