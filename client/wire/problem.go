// Package wire holds the types that the REST API sends and receives, with their limits and
// their wording. The dashboard and the CLI draw the same types, so the three cannot drift apart.
// It does no I/O.
package wire

import (
	"maps"
	"slices"
	"strings"
)

// Problem is an RFC 9457 error reply.
type Problem struct {
	Status      int         `json:"status"`
	Title       string      `json:"title"`
	Detail      string      `json:"detail"`
	Missing     string      `json:"missing,omitempty" doc:"With 404: the kind of thing that was not found, such as space or template."`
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
