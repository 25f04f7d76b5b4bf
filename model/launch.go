package model

import (
	"time"

	"gorm.io/gorm/clause"
)

// Launch is what one start of a space rendered. Retries submit it again, because
// a template may render differently each time.
type Launch struct {
	SpaceID   string `gorm:"primaryKey"`
	Run       int
	Job       string // JSON, for Nomad
	Setup     string // JSON, for the agent
	CreatedAt time.Time
}

// Launch finds the newest launch of a space.
func (q Queries) Launch(spaceID string) (*Launch, error) {
	return one[Launch](q.db.Where("space_id = ?", spaceID), "launch of space", spaceID)
}

// SaveLaunch replaces a space's launch.
func (tx *Tx) SaveLaunch(launch *Launch) error {
	columns := clause.AssignmentColumns([]string{"run", "job", "setup", "created_at"})
	return tx.db.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "space_id"}}, DoUpdates: columns}).Create(launch).Error
}

type savedLog struct{ SpaceID, Task, Text string }

// SavedLogs returns, by task, the ends of the logs of a space's last failed run.
func (q Queries) SavedLogs(spaceID string) (map[string]string, error) {
	rows, err := all[savedLog](q.db.Where("space_id = ?", spaceID))
	logs := map[string]string{}
	for _, row := range rows {
		logs[row.Task] = row.Text
	}
	return logs, err
}

// ReplaceSavedLogs keeps the logs of a failed run, by task, in place of any earlier ones.
func (tx *Tx) ReplaceSavedLogs(spaceID string, logs map[string]string) error {
	if err := tx.db.Where("space_id = ?", spaceID).Delete(&savedLog{}).Error; err != nil {
		return err
	}
	for task, text := range logs {
		if err := tx.db.Create(&savedLog{spaceID, task, text}).Error; err != nil {
			return err
		}
	}
	return nil
}
