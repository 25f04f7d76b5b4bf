package model

import (
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// TimelineLength is how many events a space keeps.
const TimelineLength = 500

// Event is one line of a space's timeline.
type Event struct {
	ID        string // sorts by time
	SpaceID   string
	Actor     string
	Kind      wire.EventKind
	Message   string
	CreatedAt time.Time
}

// Events lists a space's latest events, newest first.
func (q Queries) Events(spaceID string, limit int) ([]Event, error) {
	return all[Event](q.db.Where("space_id = ?", spaceID).Order("id DESC").Limit(limit))
}

// Note adds a line to a space's timeline in the name of the change's actor.
func (tx *Tx) Note(space *Space, kind wire.EventKind, message string) error {
	event := Event{ID: orderedID(), SpaceID: space.ID, Actor: tx.Actor.Name, Kind: kind, Message: message}
	if err := tx.db.Create(&event).Error; err != nil {
		return err
	}
	tx.announce(space.Changed(SpaceChanged))
	tooOld := tx.db.Model(&Event{}).Select("id").Where("space_id = ?", space.ID).Order("id DESC").Offset(TimelineLength).Limit(1)
	return tx.db.Where("space_id = ? AND id <= (?)", space.ID, tooOld).Delete(&Event{}).Error
}
