package model

import (
	"encoding/json"
	"errors"

	"gorm.io/gorm/clause"
)

// SettingName names one value that belongs to the whole installation.
type SettingName string

// The installation's settings.
const (
	InstallationID   SettingName = "installation_id"
	NomadSigningKeys SettingName = "nomad_signing_keys"
	JobDefaults      SettingName = "job_defaults"
	StarterInstalled SettingName = "starter_installed"
	ServerURL        SettingName = "server_url"
)

type setting struct {
	Name  SettingName `gorm:"primaryKey"`
	Value string
}

// Setting decodes a setting into value, and leaves value alone if it was never set.
func (q Queries) Setting(name SettingName, value any) error {
	stored, err := one[setting](q.db.Where("name = ?", name), "setting", string(name))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(stored.Value), value)
}

// SetSetting stores a setting as JSON.
func (tx *Tx) SetSetting(name SettingName, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&setting{name, string(encoded)}).Error
}
