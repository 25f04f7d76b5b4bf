package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/internal/timetable"
)

// longestAuditValue bounds each name and value in an entry, in bytes.
const longestAuditValue = 1000

var durationColumns = []string{"chosen_idle", "deadline"}

// namer puts writes into words, with names in place of IDs. It keeps its errors for the end.
type namer struct {
	tx  *Tx
	err error
}

// entry describes a write, or is nil if nothing of note came of it.
func (n *namer) entry(w write) *AuditEntry {
	action := w.action()
	if action == "" {
		return nil
	}
	var changes []wire.FieldChange
	for _, column := range slices.Sorted(maps.Keys(w.latest())) {
		if w.changed(column) && !isBookkeeping(w.table, column) {
			changes = append(changes, n.change(w, column))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	record := w.latest()
	id := cmp.Or(text(record["id"]), text(record["space_id"]), text(record["user_id"]))
	return &AuditEntry{Action: action, Subject: n.subject(w.table, record), SubjectID: id, Changes: changes}
}

func (n *namer) change(w write, column string) wire.FieldChange {
	if secretColumn.MatchString(w.table + "." + column) {
		return wire.FieldChange{Field: column, Hidden: true}
	}
	change := wire.FieldChange{Field: column, Old: cell(w.before, column), New: cell(w.after, column)}
	if table, refers := referredTables[column]; refers {
		change = wire.FieldChange{Field: strings.TrimSuffix(column, "_id"), Old: n.name(table, change.Old), New: n.name(table, change.New)}
	}
	if w.table == "webhooks" && column == "url" {
		change.Old, change.New = Origin(change.Old), Origin(change.New)
	}
	// A switch or a number that goes to or from zero says so.
	if w.before != nil && w.after != nil {
		change.Old, change.New = cmp.Or(change.Old, zeroText(w.before[column])), cmp.Or(change.New, zeroText(w.after[column]))
	}
	return change
}

// subject names a row by its own name, and by those of the rows that it belongs to.
func (n *namer) subject(table string, record row) string {
	own := cmp.Or(text(record["username"]), text(record["name"]), text(record["group_name"]))
	switch table {
	case "spaces":
		return own + "@" + n.name("users", text(record["owner_id"]))
	case "users", "templates", "groups":
		return own
	}
	var parts []string
	for _, column := range slices.Sorted(maps.Keys(referredTables)) {
		parts = append(parts, n.name(referredTables[column], text(record[column])))
	}
	parts = slices.DeleteFunc(append(parts, own), func(part string) bool { return part == "" })
	if table == "quota_rules" && len(parts) == 0 {
		return wire.DefaultQuota
	}
	return cmp.Or(strings.Join(parts, " / "), text(record["id"]))
}

// name returns the name of the row with an ID, even if this transaction has deleted it.
func (n *namer) name(table, id string) string {
	if id == "" {
		return ""
	}
	record, err := n.tx.row(table, row{"id": id})
	n.err = errors.Join(n.err, err)
	if record != nil {
		return n.subject(table, record)
	}
	for _, w := range n.tx.trail.writes {
		if w.table == table && w.before["id"] == id {
			return n.subject(table, w.before)
		}
	}
	return id
}

// spaceState describes the state that a write took a space to, if it did.
func (n *namer) spaceState(w write) (state wire.SpaceState, moved bool) {
	if w.table != "spaces" || !w.changed("state") {
		return state, false
	}
	space := w.latest()
	// The lines after the first quote the space's log.
	reason, _, _ := strings.Cut(text(w.after["reason"]), "\n")
	return wire.SpaceState{
		ID: text(space["id"]), Name: text(space["name"]), State: cmp.Or(text(w.after["state"]), "deleted"), Reason: reason,
		Owner: n.name("users", text(space["owner_id"])), Template: n.name("templates", text(space["template_id"])),
	}, true
}

// text writes a column's value. Every kind of nothing is empty.
func text(value any) string {
	switch value {
	case nil, false, int64(0), "null", "{}", "[]":
		return ""
	}
	if at, isTime := value.(time.Time); isTime {
		if at.IsZero() {
			return ""
		}
		return at.UTC().Format(time.RFC3339)
	}
	return fmt.Sprint(value)
}

// cell is the text of one column of a row. A duration reads as people type it, and zero as "off".
func cell(record row, column string) string {
	if nanoseconds, isSet := record[column].(int64); isSet && slices.Contains(durationColumns, column) {
		return timetable.Format(time.Duration(nanoseconds))
	}
	return text(record[column])
}

func zeroText(value any) string {
	if value == false || value == int64(0) {
		return fmt.Sprint(value)
	}
	return ""
}

// fitToLog bounds a value, and takes out control characters and the credentials of URLs.
func fitToLog(value string) string {
	value = credentialInURL.ReplaceAllString(value, "://…@")
	if len(value) > longestAuditValue {
		return fmt.Sprintf("%s… (%d bytes)", plain.Text(value, longestAuditValue), len(value))
	}
	return plain.Text(value, longestAuditValue)
}
