package model

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"
)

// Subject is a kind of record whose changes are announced.
type Subject int

// The subjects of a Changed.
const (
	SpaceChanged Subject = iota
	TemplateChanged
	VolumeChanged
	ProfileChanged
	RolloutChanged
	// PoolChanged says that a warm pool, or a space in one, changed. Its ID is the template's.
	PoolChanged
	// ThrowawayChanged says that a throwaway space came or went.
	ThrowawayChanged
	// NodeChanged says that Nomad reported a change to a node. It is never stored.
	NodeChanged
	// WebhookChanged says that a webhook came or went, or that its deliveries changed.
	WebhookChanged
	// AccessChanged says that a user's credentials or rights may have shrunk.
	AccessChanged
	// AgentChanged says that a space's agent came, went or reached another phase. It is never stored.
	AgentChanged
	// UsageChanged is what a space's agent measures. It is frequent and never stored.
	UsageChanged
)

// Changed names a record that a committed transaction wrote or removed.
type Changed struct {
	Subject Subject
	ID      string
	OwnerID string // of a space or a volume
	// Observed is set when the Observer made the change, so that it need not hear of it.
	Observed bool
}

// Tx is a change in progress. Only it can write.
type Tx struct {
	Queries
	Actor   Actor
	changed []Changed
	trail   trail
}

// OnChange adds a listener, which must not block. Call it before the first change.
func (db *DB) OnChange(listener func(Changed)) { db.listeners = append(db.listeners, listener) }

// Change runs fn in one transaction on behalf of who, then tells the listeners, on every server.
// The audit entries and webhook deliveries for what fn wrote are part of that transaction.
// Keep Nomad and other slow calls out of fn: all writers wait for it.
func (db *DB) Change(ctx context.Context, who Actor, fn func(*Tx) error) error {
	tx := &Tx{Actor: who}
	// A commit that is cancelled may still take effect, so ctx counts only until the change has its turn.
	lasting := context.WithValue(context.WithoutCancel(ctx), txKey{}, tx)
	var committing []Changed
	err := db.writer.WithContext(lasting).Transaction(func(handle *gorm.DB) error {
		tx.db = handle
		if err := cmp.Or(db.shared.takeTurn(handle), ctx.Err()); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		if err := tx.account(); err != nil {
			return err
		}
		committing = tx.changed
		return db.shared.send(handle, broadcast{Changes: tx.changed})
	})
	db.notify(committing) // also if the commit's answer was lost: listeners only read again
	return err
}

func (db *DB) notify(changes []Changed) {
	for _, listener := range db.listeners {
		for _, changed := range changes {
			listener(changed)
		}
	}
}

func (tx *Tx) announce(changed Changed) {
	if changed.Observed = tx.observing(); !slices.Contains(tx.changed, changed) {
		tx.changed = append(tx.changed, changed)
	}
}
