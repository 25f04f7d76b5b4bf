package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// SizeText writes a volume's size for people.
func SizeText(bytes int64) string {
	if bytes <= 0 {
		return "no set size"
	}
	return humanize.IBytes(uint64(bytes))
}

// Predicate follows a space's name in a sentence.
func (s State) Predicate() string {
	switch s {
	case Failed:
		return "has failed"
	case Deleting:
		return "is being deleted"
	}
	return "is " + string(s)
}

// Use says who uses the volume, or why nobody does.
func (v Volume) Use() string {
	switch {
	case len(v.Spaces) > 0:
		return strings.Join(v.Spaces, ", ")
	case v.Detached && v.Scope == PerSpace:
		return "detached from " + cmp.Or(v.LastSpace, "an unknown space")
	case v.Detached:
		return "replaced by a restore"
	case v.Scope == Shared:
		return "any space whose template names it"
	}
	return "no space"
}

// SnapshotNames lists the volume's snapshots.
func (v Volume) SnapshotNames() string {
	names := make([]string, len(v.Snapshots))
	for i, snapshot := range v.Snapshots {
		names[i] = snapshot.Name
	}
	return strings.Join(names, ", ")
}

// WithSnapshots names the volume and the snapshots that go wherever it does.
func (v Volume) WithSnapshots() string {
	if len(v.Snapshots) == 0 {
		return v.Name
	}
	return v.Name + ", with its " + english.PluralWord(len(v.Snapshots), "snapshot", "") + " " + v.SnapshotNames()
}

// Effect says what the update means for whatever runs in the space.
func (p Plan) Effect() string {
	if p.Restarts {
		return "The space restarts: its programs end, and only the files in its volumes stay."
	}
	return "The space stays stopped, and has these changes from its next start."
}

// ValueText is a value as a person would type it: a string as it is, nothing for null, and JSON for the rest.
func ValueText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// FullName is NAME@OWNER, which means the same space whoever types it.
func (s Space) FullName() string { return s.Name + "@" + s.Owner }
