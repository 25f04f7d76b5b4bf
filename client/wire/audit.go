package wire

import (
	"cmp"
	"time"
)

// AuditEntry is one change or connection.
type AuditEntry struct {
	ID        string        `json:"id"`
	Time      time.Time     `json:"time"`
	Actor     string        `json:"actor" doc:"Empty for a visitor who is not signed in."`
	ActorID   string        `json:"actor_id"`
	TokenID   string        `json:"token_id" doc:"The API token or session in use."`
	Address   string        `json:"address" doc:"Where the request came from, if over the network."`
	Action    string        `json:"action" example:"space.start"`
	Subject   string        `json:"subject" doc:"What was acted on, by its name at the time."`
	SubjectID string        `json:"subject_id"`
	Changes   []FieldChange `json:"changes"`
}

// FieldChange is what became of one field.
type FieldChange struct {
	Field  string `json:"field"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	Hidden bool   `json:"hidden,omitempty" doc:"Its values may be secret, and were not recorded."`
}

// Values is the old value, if there was one, and the new.
func (c FieldChange) Values() string {
	switch {
	case c.Hidden:
		return "(hidden)"
	case c.Old == "":
		return c.New
	}
	return c.Old + " → " + cmp.Or(c.New, "(none)")
}

func (c FieldChange) String() string { return c.Field + ": " + c.Values() }

// AuditFilter selects entries. Empty fields select all.
type AuditFilter struct {
	Actor   string `query:"actor" maxLength:"100"`
	Action  string `query:"action" maxLength:"100" doc:"An action, or its start, such as space or connect."`
	Subject string `query:"subject" maxLength:"200" doc:"Part of the subject's name, or its ID."`
	Since   string `query:"since" maxLength:"100" doc:"An RFC 3339 time, a date in UTC, or an age such as 7d."`
	Until   string `query:"until" maxLength:"100" doc:"As since. A date includes its whole day."`
}

// Pairs lists the filter's parameters, each name followed by its value.
func (f AuditFilter) Pairs() []string {
	return []string{"actor", f.Actor, "action", f.Action, "subject", f.Subject, "since", f.Since, "until", f.Until}
}

// AuditQuery selects a page of entries, newest first.
type AuditQuery struct {
	AuditFilter
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" maxLength:"100" doc:"The next of the previous page."`
}

// ExportFormat is the form of an export of the audit log.
type ExportFormat string

// The formats.
const (
	CSV       ExportFormat = "csv"
	JSONLines ExportFormat = "jsonl"
)

// Retention is how long audit entries are kept.
type Retention struct {
	Keep string `json:"keep" maxLength:"100" example:"365d" doc:"A day or more, or off to keep them for ever."`
}
