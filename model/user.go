package model

import (
	"strings"
	"time"
)

// Role is what a user is trusted with.
type Role string

// The roles.
const (
	Admin  Role = "admin"
	Member Role = "member"
)

// User is a person with an account.
type User struct {
	ID           string
	Username     string // lower case
	Email        string
	PasswordHash string // empty: the user cannot sign in by password
	Role         Role
	Timezone     string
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

// FirstAdmin finds the admin with the oldest account.
func (q Queries) FirstAdmin() (*User, error) {
	return one[User](q.db.Where("role = ?", Admin).Order("created_at, id"), "user with the role", string(Admin))
}

// Users lists every user by name.
func (q Queries) Users() ([]User, error) { return all[User](q.db.Order("username")) }

// AddUser stores a new user.
func (tx *Tx) AddUser(user *User) error {
	return conflict(tx.db.Create(user).Error, "a user with the name %q or that e-mail address already exists", user.Username)
}

// SaveUser stores changes to a user.
func (tx *Tx) SaveUser(user *User) error {
	tx.announce(Changed{Subject: AccessChanged, ID: user.ID})
	return conflict(tx.db.Select("*").Updates(user).Error, "another user has that name or e-mail address")
}
