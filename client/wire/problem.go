// Package wire holds the types that the REST API sends and receives. The
// dashboard draws the same types, so the three interfaces cannot drift apart.
package wire

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Problem is an RFC 9457 error reply.
type Problem struct {
	Status      int         `json:"status"`
	Title       string      `json:"title"`
	Detail      string      `json:"detail"`
	Fields      FieldErrors `json:"fields,omitempty" doc:"What is wrong with each refused field. A variable's key is variables.NAME."`
	Diagnostics Diagnostics `json:"diagnostics,omitempty" doc:"Faults in a template's files."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus is the HTTP status of the reply.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType is the media type of the reply.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// FieldErrors says what is wrong with each refused field, by the field's name.
type FieldErrors map[string]string

// VariableField is the key of a template variable in FieldErrors.
func VariableField(name string) string { return "variables." + name }

func (f FieldErrors) Error() string {
	var lines []string
	for _, field := range slices.Sorted(maps.Keys(f)) {
		lines = append(lines, field+": "+f[field])
	}
	return strings.Join(lines, "\n")
}

// OrNil returns f as an error, or nil when no field was refused.
func (f FieldErrors) OrNil() error {
	if len(f) == 0 {
		return nil
	}
	return f
}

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
