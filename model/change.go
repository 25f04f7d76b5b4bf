package model

import (
	"context"
	"slices"

	"gorm.io/gorm"
)

// Actor is whoever causes a change. The zero Actor is nobody and may do nothing.
type Actor struct {
	UserID  string
	Name    string
	Role    Role
	TokenID string // the credential in use, if any
}

// System is Yurt itself, and whoever runs `yurt admin` on the server's machine.
var System = Actor{Name: "Yurt", Role: Admin}

// Observer records what became of spaces. It has no rights over anything else.
var Observer = Actor{Name: "Yurt"}

// Subject is a kind of record whose changes are announced.
type Subject int

// The subjects of a Changed.
const (
	SpaceChanged Subject = iota
	TemplateChanged
	VolumeChanged
	ProfileChanged
	RolloutChanged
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
	By      Actor
}

// Tx is a change in progress. Only it can write.
type Tx struct {
	Queries
	Actor   Actor
	changed []Changed
}

// OnChange adds a listener, which must not block. Call it before the first change.
func (db *DB) OnChange(listener func(Changed)) { db.listeners = append(db.listeners, listener) }

// Change runs fn in one transaction on behalf of who, then tells the listeners.
// Keep Nomad and other slow calls out of fn: all writers wait for it.
func (db *DB) Change(ctx context.Context, who Actor, fn func(*Tx) error) error {
	tx := &Tx{Actor: who}
	err := db.writer.WithContext(ctx).Transaction(func(handle *gorm.DB) error {
		tx.db = handle
		return fn(tx)
	})
	if err != nil {
		return err
	}
	for _, listener := range db.listeners {
		for _, changed := range tx.changed {
			listener(changed)
		}
	}
	return nil
}

func (tx *Tx) announce(changed Changed) {
	if changed.By = tx.Actor; !slices.Contains(tx.changed, changed) {
		tx.changed = append(tx.changed, changed)
	}
}
