package model

import (
	"slices"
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

// SavedLog is the end of one task's log from a space's last failed run.
type SavedLog struct {
	SpaceID string
	Task    string
	Text    string
}

// SavedLogs lists what was kept of a space's last failed run.
func (q Queries) SavedLogs(spaceID string) ([]SavedLog, error) {
	return all[SavedLog](q.db.Where("space_id = ?", spaceID).Order("task"))
}

// ReplaceSavedLogs keeps the logs of a failed run, by task, in place of any earlier ones.
func (tx *Tx) ReplaceSavedLogs(spaceID string, logs []SavedLog) error {
	if err := tx.db.Where("space_id = ?", spaceID).Delete(&SavedLog{}).Error; err != nil || len(logs) == 0 {
		return err
	}
	return tx.db.Create(slices.Clone(logs)).Error
}
