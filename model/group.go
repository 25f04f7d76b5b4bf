package model

import (
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm/clause"
)

const longestGroupName = 200

// Group is a named set of users. Its name never changes.
type Group struct {
	ID      string
	Name    string
	Members []User `gorm:"many2many:memberships"`
}

type membership struct {
	GroupID string `gorm:"primaryKey"`
	UserID  string `gorm:"primaryKey"`
}

// GroupName returns a name as it is stored. The rule is loose, since identity providers name groups too.
func GroupName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if strings.Trim(name, ".") == "" || len(name) > longestGroupName || strings.ContainsFunc(name, unicode.IsControl) {
		return "", Errorf(ErrInvalid, "%.40q is no name for a group, which takes one line of 1 to %d bytes", typed, longestGroupName)
	}
	return name, nil
}

// GroupNames lists the names of groups.
func GroupNames(groups []Group) []string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name
	}
	return names
}

// Groups lists every group by name, with its members.
func (q Queries) Groups() ([]Group, error) { return all[Group](q.db.Preload("Members").Order("name")) }

// GroupNamed finds a group by name, whatever the case, with its members.
func (q Queries) GroupNamed(name string) (*Group, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	return one[Group](q.db.Preload("Members").Where("name = ?", name), "group", name)
}

// GroupsOf lists a user's groups by name, without their members.
func (q Queries) GroupsOf(userID string) ([]Group, error) {
	return all[Group](q.db.Where("id IN (SELECT group_id FROM memberships WHERE user_id = ?)", userID).Order("name"))
}

// GroupSet returns the set of the groups named, which must exist.
func (q Queries) GroupSet(names []string) (Set, error) {
	var found []string
	for _, name := range names {
		group, err := q.GroupNamed(name)
		if err != nil {
			return "", err
		}
		found = append(found, group.Name)
	}
	return SetOf(found...), nil
}

// EnsureGroup returns the group of a name, and makes it if there is none.
func (tx *Tx) EnsureGroup(typed string) (*Group, error) {
	name, err := GroupName(typed)
	if err != nil {
		return nil, err
	}
	groups, err := all[Group](tx.db.Where("name = ?", name))
	if err != nil {
		return nil, err
	}
	if len(groups) > 0 {
		return &groups[0], nil
	}
	group := &Group{ID: NewID(), Name: name}
	return group, tx.db.Omit(clause.Associations).Create(group).Error
}

// SetGroups makes these a user's groups, and makes those that do not exist.
func (tx *Tx) SetGroups(userID string, names []string) error {
	leaving, err := tx.GroupsOf(userID)
	if err != nil {
		return err
	}
	for _, name := range names {
		group, err := tx.EnsureGroup(name)
		if err != nil {
			return err
		}
		leaving = slices.DeleteFunc(leaving, func(old Group) bool { return old.ID == group.ID })
		if err := tx.Join(group, userID); err != nil {
			return err
		}
	}
	for _, group := range leaving {
		if err := tx.Leave(&group, userID); err != nil {
			return err
		}
	}
	return nil
}

// Join adds a user to a group, unless they are in it.
func (tx *Tx) Join(group *Group, userID string) error {
	known, err := all[membership](tx.db.Where("group_id = ? AND user_id = ?", group.ID, userID))
	if err != nil || len(known) > 0 {
		return err
	}
	tx.announce(Changed{Subject: AccessChanged, ID: userID})
	return tx.db.Create(&membership{group.ID, userID}).Error
}

// Leave takes a user out of a group, if they are in it.
func (tx *Tx) Leave(group *Group, userID string) error {
	tx.announce(Changed{Subject: AccessChanged, ID: userID})
	return tx.db.Delete(&membership{group.ID, userID}).Error
}

// RemoveGroup removes a group, and ends what is shared with it.
func (tx *Tx) RemoveGroup(group *Group) error {
	tx.announceRights(group.Members)
	tx.announce(GuestsChanged)
	return tx.db.Delete(&Group{ID: group.ID}).Error
}
