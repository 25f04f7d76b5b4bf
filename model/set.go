package model

import (
	"slices"
	"strings"
)

// Set is a set of one-line names. It is a string so that it can be compared, be a map's key, and fill one column.
type Set string

// SetOf returns the set of the given names.
func SetOf[Name ~string](names ...Name) Set {
	var lines strings.Builder
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		lines.WriteString(string(name) + "\n")
	}
	return Set(lines.String())
}

// Names lists the set in order.
func (s Set) Names() []string {
	names := strings.Split(string(s), "\n")
	return names[:len(names)-1]
}

// Has reports whether a name is in the set.
func (s Set) Has(name string) bool {
	for line := range strings.Lines(string(s)) {
		if line[:len(line)-1] == name {
			return true
		}
	}
	return false
}

// Meets reports whether two sets have a name in common.
func (s Set) Meets(other Set) bool { return slices.ContainsFunc(s.Names(), other.Has) }
