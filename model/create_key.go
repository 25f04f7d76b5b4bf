package model

import "time"

// CreateKey remembers which space a caller's Idempotency-Key has made.
type CreateKey struct {
	UserID    string `gorm:"primaryKey"`
	Name      string `gorm:"primaryKey"`
	Digest    string // of the request
	SpaceID   string
	ExpiresAt time.Time
}

// CreateKey finds a key of a user's that has not expired.
func (q Queries) CreateKey(userID, name string) (*CreateKey, error) {
	return one[CreateKey](q.db.Where("user_id = ? AND name = ? AND expires_at > ?", userID, name, Now()), "key", name)
}

// AddCreateKey stores a key that is not in use, and forgets those that have expired.
func (tx *Tx) AddCreateKey(key *CreateKey) error {
	if err := tx.db.Where("expires_at <= ?", Now()).Delete(&CreateKey{}).Error; err != nil {
		return err
	}
	return conflict(tx.db.Create(key).Error, "the Idempotency-Key was used just now")
}
