package wire

import (
	"fmt"
	"slices"
	"strings"
)

// Severity tells a fault, which stops an import, from a warning.
type Severity string

// The severities of a Diagnostic.
const (
	Fault   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding about a template, placed in its author's own text.
type Diagnostic struct {
	Severity Severity `json:"severity" enum:"error,warning"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty" doc:"In characters, from 1."`
	Source   string   `json:"source,omitempty" doc:"The line itself."`
}

// Position is file:line:column, or as much of it as is known.
func (d Diagnostic) Position() string {
	if d.Line == 0 {
		return d.File
	}
	return fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column)
}

func (d Diagnostic) String() string {
	if d.File == "" {
		return d.Message
	}
	return d.Position() + ": " + d.Message
}

// Diagnostics is a list of findings. It serves as an error when it has a fault.
type Diagnostics []Diagnostic

// Failed reports whether any finding is a fault.
func (ds Diagnostics) Failed() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Fault })
}

func (ds Diagnostics) Error() string {
	var lines []string
	for _, d := range ds {
		if d.Severity == Fault {
			lines = append(lines, d.String())
		}
	}
	return strings.Join(lines, "\n")
}
