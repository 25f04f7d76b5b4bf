package model

import (
	"time"

	"gorm.io/gorm"
)

// Global is a value that templates read as global.NAME.
type Global struct {
	TemplateID *string // nil: for every template
	Name       string
	Value      string
}

// Secret is an encrypted value that templates read as secret.NAME.
type Secret struct {
	UserID    *string // nil: for every user
	Name      string
	Sealed    string
	UpdatedAt time.Time
}

// scoped selects the rows whose column is id, or is null when id is nil.
func (q Queries) scoped(column string, id *string) *gorm.DB {
	return q.db.Where(map[string]any{column: id})
}

// Globals lists the globals of one template, or with nil those for every template.
func (q Queries) Globals(templateID *string) ([]Global, error) {
	return all[Global](q.scoped("template_id", templateID).Order("name"))
}

// SetGlobal adds or replaces a global.
func (tx *Tx) SetGlobal(global Global) error {
	if err := tx.scoped("template_id", global.TemplateID).Delete(&Global{}, "name = ?", global.Name).Error; err != nil {
		return err
	}
	return tx.db.Create(&global).Error
}

// RemoveGlobal removes a global.
func (tx *Tx) RemoveGlobal(templateID *string, name string) error {
	return removed(tx.scoped("template_id", templateID).Delete(&Global{}, "name = ?", name), "global", name)
}

// Secrets lists the secrets of one user, or with nil those for every user.
func (q Queries) Secrets(userID *string) ([]Secret, error) {
	return all[Secret](q.scoped("user_id", userID).Order("name"))
}

// SetSecret adds or replaces a secret.
func (tx *Tx) SetSecret(secret Secret) error {
	if err := tx.scoped("user_id", secret.UserID).Delete(&Secret{}, "name = ?", secret.Name).Error; err != nil {
		return err
	}
	return tx.db.Create(&secret).Error
}

// RemoveSecret removes a secret.
func (tx *Tx) RemoveSecret(userID *string, name string) error {
	return removed(tx.scoped("user_id", userID).Delete(&Secret{}, "name = ?", name), "secret", name)
}

// AllSecrets lists everyone's secrets.
func (q Queries) AllSecrets() ([]Secret, error) { return all[Secret](q.db) }
