package model

import (
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// AppPolicy is the setting that holds a wire.AppPolicy.
const AppPolicy SettingName = "app_policy"

type share struct {
	SpaceID  string `gorm:"primaryKey"`
	Port     int    `gorm:"primaryKey"`
	Run      int
	Audience wire.Audience
}

// Shares returns who besides the owner may open each shared port of a space. A stop ends them all.
func (q Queries) Shares(space *Space) (map[int]wire.Audience, error) {
	audiences := map[int]wire.Audience{}
	if space.Wanted != WantRunning {
		return audiences, nil
	}
	shares, err := all[share](q.db.Where("space_id = ? AND run = ?", space.ID, space.Run))
	for _, share := range shares {
		audiences[share.Port] = share.Audience
	}
	return audiences, err
}

// SetShare says who may open a port for the rest of a space's run.
func (tx *Tx) SetShare(space *Space, port int, audience wire.Audience) error {
	tx.announce(space.Changed(SpaceChanged))
	err := tx.db.Where("space_id = ? AND (port = ? OR run <> ?)", space.ID, port, space.Run).Delete(&share{}).Error
	if err != nil || audience == wire.OwnerOnly {
		return err
	}
	return tx.db.Create(&share{space.ID, port, space.Run, audience}).Error
}

// RemoveShares makes private every port that is open to an audience.
func (tx *Tx) RemoveShares(audience wire.Audience) error {
	var ended []share
	if err := tx.db.Clauses(clause.Returning{}).Where("audience = ?", audience).Delete(&ended).Error; err != nil {
		return err
	}
	for _, share := range ended {
		space, err := tx.Space(share.SpaceID)
		if err != nil {
			return err
		}
		tx.announce(space.Changed(SpaceChanged))
	}
	return nil
}
