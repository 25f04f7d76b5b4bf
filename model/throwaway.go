package model

import (
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// ThrowawayDescription is that of a space for as long as it is one.
const ThrowawayDescription = "Throwaway: deleted when its command ends"

// Throwaway says that a space is to be deleted when one command has run in it.
// It is stored first, and its ID is the CreateKey with which the space is then made.
type Throwaway struct {
	ID     string
	UserID string
	// These are empty until the space has been seen to exist.
	SpaceID   string
	VolumeIDs []string `gorm:"serializer:json"` // those made for it: no others are erased

	KeepOnFailure bool
	Deadline      time.Time
	Holder        string // tells the latest connection of its client from earlier ones
	HeldUntil     time.Time

	Ending    wire.Ending // empty until it ends
	Kept      bool
	UpdatedAt time.Time
}

// Throwaway finds a throwaway by ID.
func (q Queries) Throwaway(id string) (*Throwaway, error) {
	return one[Throwaway](q.db.Where("id = ?", id), "throwaway", id)
}

// ThrowawayIn finds the throwaway that a space is now.
func (q Queries) ThrowawayIn(spaceID string) (*Throwaway, error) {
	return one[Throwaway](q.db.Where("space_id = ? AND ending = ''", spaceID), "throwaway in space", spaceID)
}

// OpenThrowaways lists those that have not ended.
func (q Queries) OpenThrowaways() ([]Throwaway, error) {
	return all[Throwaway](q.db.Where("ending = ''"))
}

// SpaceMadeFor finds the space that was made for a throwaway, however long ago.
func (q Queries) SpaceMadeFor(throwaway *Throwaway) (*Space, error) {
	if throwaway.SpaceID != "" {
		return q.Space(throwaway.SpaceID)
	}
	key, err := one[CreateKey](q.db.Where("user_id = ? AND name = ?", throwaway.UserID, throwaway.ID), "space of throwaway", throwaway.ID)
	if err != nil {
		return nil, err
	}
	return q.Space(key.SpaceID)
}

// Long enough for a client to come back and ask how its throwaway ended.
const endedThrowawayLife = 24 * time.Hour

// AddThrowaway stores a new throwaway, and forgets those that ended long ago.
func (tx *Tx) AddThrowaway(throwaway *Throwaway) error {
	tx.announce(Changed{Subject: ThrowawayChanged, ID: throwaway.ID})
	if err := tx.db.Where("ending <> '' AND updated_at < ?", Now().Add(-endedThrowawayLife)).Delete(&Throwaway{}).Error; err != nil {
		return err
	}
	return tx.db.Create(throwaway).Error
}

// SaveThrowaway stores changes to a throwaway that was read in tx.
func (tx *Tx) SaveThrowaway(throwaway *Throwaway) error {
	tx.announce(Changed{Subject: ThrowawayChanged, ID: throwaway.ID})
	return tx.db.Save(throwaway).Error
}

// RenewThrowaway puts off the time at which a throwaway counts as abandoned. It wakes nobody.
func (tx *Tx) RenewThrowaway(id, holder string, until time.Time) error {
	return tx.db.Model(&Throwaway{}).Where("id = ? AND holder = ?", id, holder).Update("held_until", until).Error
}
