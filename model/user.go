package model

import (
	"strings"
	"time"
	"unicode"

	"gorm.io/gorm"
)

// User is a person or a program with an account.
type User struct {
	ID           string
	Username     string // lower case
	Email        string
	PasswordHash string // empty: the user cannot sign in by password
	Role         Role
	Timezone     string
	Suspended    bool // no credential works, and no space runs
	Service      bool // a program's account, which only API tokens open
	CreatedAt    time.Time
}

// Actor returns the user as the cause of changes.
func (u *User) Actor() Actor { return Actor{UserID: u.ID, Name: u.Username, Role: u.Role} }

// User finds a user by ID.
func (q Queries) User(id string) (*User, error) {
	return one[User](q.db.Where("id = ?", id), "user", id)
}

// UserNamed finds a user by name or e-mail address, whatever the case.
func (q Queries) UserNamed(name string) (*User, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	return one[User](q.db.Where("username = ? OR (email <> '' AND lower(email) = lower(?))", name, name), "user", name)
}

// activeAdmins selects the admins who can sign in.
func (q Queries) activeAdmins() *gorm.DB {
	return q.db.Where("role = ? AND NOT suspended AND NOT service", Admin)
}

// FirstAdmin finds the active admin with the oldest account.
func (q Queries) FirstAdmin() (*User, error) {
	return one[User](q.activeAdmins().Order("created_at, id"), "user with the role", string(Admin))
}

// Users lists every user by name.
func (q Queries) Users() ([]User, error) { return all[User](q.db.Order("username")) }

// AddUser stores a new user.
func (tx *Tx) AddUser(user *User) error {
	return conflict(tx.db.Create(user).Error, "a user with the name %q or that e-mail address already exists", user.Username)
}

// SaveUser stores changes to a user, unless they would leave no active admin.
func (tx *Tx) SaveUser(user *User) error {
	if user.Role != Admin || user.Suspended {
		if err := tx.spareLastAdmin(user); err != nil {
			return err
		}
	}
	tx.announce(Changed{Subject: AccessChanged, ID: user.ID})
	return conflict(tx.db.Select("*").Updates(user).Error, "another user has that name or e-mail address")
}

// RemoveUser forgets a user who owns no space or volume and is not the last active admin.
func (tx *Tx) RemoveUser(user *User) error {
	if err := tx.spareLastAdmin(user); err != nil {
		return err
	}
	tx.announce(Changed{Subject: AccessChanged, ID: user.ID})
	return conflict(tx.db.Delete(&User{ID: user.ID}).Error, "%s still owns spaces or volumes; transfer or delete them first", user.Username)
}

func (tx *Tx) spareLastAdmin(user *User) error {
	admins, err := all[User](tx.activeAdmins().Limit(2))
	if err == nil && len(admins) == 1 && admins[0].ID == user.ID {
		return Errorf(ErrConflict, "%s is the last active admin; make someone else an admin first", user.Username)
	}
	return err
}

// BeforeSave lowers the letters of an address that SQLite's lower() leaves alone, so that it matches in any case.
func (u *User) BeforeSave(*gorm.DB) error {
	u.Email = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return unicode.ToLower(r)
		}
		return r
	}, u.Email)
	return nil
}
