package model

import (
	"time"

	"gorm.io/gorm/clause"
)

// No request to Nomad is under way for this long.
const tombstoneLife = 7 * 24 * time.Hour

// Tombstone says that a person asked for the job of a space that is no longer
// known to be removed. Without one, such a job is never touched.
type Tombstone struct {
	SpaceID     string `gorm:"primaryKey"`
	Namespace   string
	SecretPaths []string `gorm:"serializer:json"`
	CreatedAt   time.Time
}

// Tombstone finds the tombstone of a space.
func (q Queries) Tombstone(spaceID string) (*Tombstone, error) {
	return one[Tombstone](q.db.Where("space_id = ?", spaceID), "tombstone of space", spaceID)
}

// AddTombstone stores a tombstone, and drops those that have served their time.
func (tx *Tx) AddTombstone(stone Tombstone) error {
	tx.announce(Changed{Subject: SpaceChanged, ID: stone.SpaceID})
	if err := tx.db.Where("created_at < ?", Now().Add(-tombstoneLife)).Delete(&Tombstone{}).Error; err != nil {
		return err
	}
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&stone).Error
}

// Bury forgets a space that has no volumes left, and leaves its tombstone.
func (tx *Tx) Bury(space *Space) error {
	if err := tx.RemoveSpace(space); err != nil {
		return err
	}
	return tx.AddTombstone(Tombstone{SpaceID: space.ID, Namespace: space.Namespace, SecretPaths: space.SecretPaths})
}
