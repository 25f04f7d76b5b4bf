package model

import "gorm.io/gorm/clause"

type registration struct {
	VolumeID string `gorm:"primaryKey"`
	JSON     string
}

// Registration returns what was stored for registering a volume in Nomad again.
func (q Queries) Registration(volumeID string) (string, error) {
	stored, err := one[registration](q.db.Where("volume_id = ?", volumeID), "registration of volume", volumeID)
	if err != nil {
		return "", err
	}
	return stored.JSON, nil
}

// SaveRegistration stores how to register a volume, before Nomad is made to forget it.
func (tx *Tx) SaveRegistration(volumeID, json string) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&registration{volumeID, json}).Error
}

// RemoveRegistration is for when Nomad knows the volume again. Later its storage may be someone else's.
func (tx *Tx) RemoveRegistration(volumeID string) error {
	return tx.db.Delete(&registration{VolumeID: volumeID}).Error
}
