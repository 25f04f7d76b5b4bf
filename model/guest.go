package model

import (
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Guest is a user or a group with whom a space is shared.
type Guest struct {
	SpaceID   string
	HostID    string // the owner who shared it
	UserID    *string
	GroupName *string
	Level     wire.GuestLevel

	User *User
}

// GuestsChanged announces that some space is now shared with others than before.
var GuestsChanged = Changed{Subject: AccessChanged}

// Includes reports whether who is the guest, or one of its members.
func (g Guest) Includes(who Actor) bool {
	if g.UserID != nil {
		return *g.UserID == who.UserID
	}
	return who.Groups.Has(*g.GroupName)
}

// guestSpaces selects the IDs of the spaces that are shared with a user or their groups.
func (q Queries) guestSpaces(userID string) *gorm.DB {
	return q.db.Model(&Guest{}).Select("space_id").Where("user_id = ? OR group_name IN (?)", userID,
		q.db.Model(&Group{}).Select("name").Where("id IN (SELECT group_id FROM memberships WHERE user_id = ?)", userID))
}

// SpacesSharedWith lists the IDs of the spaces that are shared with a user or their groups.
func (q Queries) SpacesSharedWith(userID string) (ids []string, err error) {
	err = q.guestSpaces(userID).Pluck("space_id", &ids).Error
	return ids, err
}

// SetGuest shares a space with a guest at its level, or with no level ends that.
func (tx *Tx) SetGuest(guest Guest) error {
	tx.announce(GuestsChanged)
	same := tx.db.Where("space_id = ? AND (user_id = ? OR group_name = ?)", guest.SpaceID, guest.UserID, guest.GroupName)
	if err := same.Delete(&Guest{}).Error; err != nil || guest.Level == "" {
		return err
	}
	return tx.db.Omit(clause.Associations).Create(&guest).Error
}

// dismissGuests ends what an earlier owner shared: guests act with the owner's keys, and the new one has invited nobody.
func (tx *Tx) dismissGuests(space *Space) error {
	if len(space.Guests) == 0 || space.OwnedBy(space.Guests[0].HostID) {
		return nil
	}
	tx.announce(GuestsChanged)
	space.Guests = nil
	return tx.db.Where("space_id = ?", space.ID).Delete(&Guest{}).Error
}

// NotedSince reports whether a space's timeline has had a message from an actor since a time.
func (q Queries) NotedSince(space *Space, who Actor, message string, since time.Time) (bool, error) {
	var count int64
	err := q.db.Model(&Event{}).Where("space_id = ? AND actor = ? AND message = ? AND created_at > ?", space.ID, who.Name, message, since).Count(&count).Error
	return count > 0, err
}
