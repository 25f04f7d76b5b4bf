package model

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// AuditRetention is the setting that holds a wire.Retention's text.
const AuditRetention SettingName = "audit_retention"

const (
	// visitPeriod is how long one entry stands for a Connection that repeats.
	visitPeriod      = 15 * time.Minute
	rememberedVisits = 4096
	prunedAtOnce     = 2000
)

// AuditEntry is one line of the audit log. Nothing changes it.
type AuditEntry struct {
	ID                               string // sorts by time
	Actor, ActorID, TokenID, Address string
	Action, Subject, SubjectID       string
	Changes                          []wire.FieldChange `gorm:"serializer:json"`
	CreatedAt                        time.Time
}

// View is the entry as the API and webhooks send it.
func (e AuditEntry) View() wire.AuditEntry {
	return wire.AuditEntry{
		ID: e.ID, Time: e.CreatedAt, Actor: e.Actor, ActorID: e.ActorID, TokenID: e.TokenID, Address: e.Address,
		Action: e.Action, Subject: e.Subject, SubjectID: e.SubjectID, Changes: wire.List(e.Changes),
	}
}

// Record audits something that writes no record of its own.
func (tx *Tx) Record(action, subject, subjectID string, details ...wire.FieldChange) error {
	return tx.addEntry(&AuditEntry{Action: action, Subject: subject, SubjectID: subjectID, Changes: details})
}

func (tx *Tx) addEntry(entry *AuditEntry) error {
	entry.ID, entry.Subject = orderedID(), fitToLog(entry.Subject)
	entry.Actor, entry.ActorID, entry.TokenID, entry.Address = tx.Actor.Name, tx.Actor.UserID, tx.Actor.TokenID, tx.Actor.Address
	for i := range entry.Changes {
		change := &entry.Changes[i]
		change.Old, change.New = fitToLog(change.Old), fitToLog(change.New)
	}
	if err := tx.db.Create(entry).Error; err != nil {
		return err
	}
	return tx.publish(entry.Action, entry.View())
}

// Connection is a way into a space.
type Connection struct {
	SpaceID, Kind string
	Detail        wire.FieldChange // optional
	Repeats       bool             // one use makes many of them, which share an entry
}

type visit struct {
	Connection
	userID, tokenID, address string
	period                   int64
}

// RecordConnection audits a connection.
func (db *DB) RecordConnection(ctx context.Context, who Actor, connection Connection) error {
	key := visit{connection, who.UserID, who.TokenID, who.Address, Now().Truncate(visitPeriod).Unix()}
	if connection.Repeats {
		if recorded, _ := db.visits.ContainsOrAdd(key, struct{}{}); recorded {
			return nil
		}
	}
	var details []wire.FieldChange
	if connection.Detail.New != "" {
		details = append(details, connection.Detail)
	}
	// Others rely on this entry, so hanging up must not cancel it.
	err := db.Change(context.WithoutCancel(ctx), who, func(tx *Tx) error {
		names := &namer{tx: tx}
		space := names.name("spaces", connection.SpaceID)
		return errors.Join(names.err, tx.Record("connect."+connection.Kind, space, connection.SpaceID, details...))
	})
	if err != nil {
		db.visits.Remove(key)
	}
	return err
}

// AuditFilter selects a page of entries. Empty fields select all.
type AuditFilter struct {
	Actor        string
	Action       string // or its start
	Subject      string // part of the name, or the ID
	Since, Until time.Time
	OldestFirst  bool
	PastID       string // the last of the page before
	Limit        int
}

// AuditEntries lists the entries that match a filter.
func (q Queries) AuditEntries(filter AuditFilter) ([]AuditEntry, error) {
	order, past := "id DESC", "id < ?"
	if filter.OldestFirst {
		order, past = "id", "id > ?"
	}
	query := q.db.Order(order).Limit(filter.Limit)
	if filter.Actor != "" {
		query = query.Where("actor IN (?, ?)", filter.Actor, strings.ToLower(filter.Actor))
	}
	if filter.Action != "" {
		query = query.Where(`action LIKE ? ESCAPE '\'`, likeEscaper.Replace(filter.Action)+"%")
	}
	if filter.Subject != "" {
		query = query.Where(`(lower(subject) LIKE lower(?) ESCAPE '\' OR subject_id = ?)`, "%"+likeEscaper.Replace(filter.Subject)+"%", filter.Subject)
	}
	if !filter.Since.IsZero() {
		query = query.Where("created_at >= ?", filter.Since.UTC())
	}
	if !filter.Until.IsZero() {
		query = query.Where("created_at < ?", filter.Until.UTC())
	}
	if filter.PastID != "" {
		query = query.Where(past, filter.PastID)
	}
	return all[AuditEntry](query)
}

// PruneAudit removes the entries from before a time.
func (db *DB) PruneAudit(ctx context.Context, before time.Time) error {
	return db.prune(ctx, &AuditEntry{}, before)
}

// prune removes old rows in short transactions, so that other writers get their turn.
func (db *DB) prune(ctx context.Context, table any, before time.Time) (err error) {
	for more := true; more && err == nil; {
		err = db.Change(ctx, Observer, func(tx *Tx) error {
			old := tx.db.Model(table).Select("id").Where("created_at < ?", before.UTC()).Limit(prunedAtOnce)
			result := tx.db.Where("id IN (?)", old).Delete(table)
			more = result.RowsAffected == prunedAtOnce
			return result.Error
		})
	}
	return err
}
