package model

// Role is what a user is trusted with.
type Role string

// The built-in roles.
const (
	Admin   Role = "admin"
	Member  Role = "member"
	Author  Role = "author"
	Auditor Role = "auditor"
)

// CustomRole is a role that an admin has put together.
type CustomRole struct {
	Name        Role `gorm:"primaryKey"`
	Permissions Set
}

// CustomRole finds a custom role by name.
func (q Queries) CustomRole(name Role) (*CustomRole, error) {
	return one[CustomRole](q.db.Where("name = ?", name), "role", string(name))
}

// CustomRoles lists the custom roles by name.
func (q Queries) CustomRoles() ([]CustomRole, error) { return all[CustomRole](q.db.Order("name")) }

// UsersWithRole lists those who have a role, by name.
func (q Queries) UsersWithRole(role Role) ([]User, error) {
	return all[User](q.db.Where("role = ?", role).Order("username"))
}

// SaveRole stores a new or changed custom role.
func (tx *Tx) SaveRole(role *CustomRole) error {
	holders, err := tx.UsersWithRole(role.Name)
	if err != nil {
		return err
	}
	tx.announceRights(holders)
	return tx.db.Save(role).Error
}

// RemoveRole removes a custom role, unless someone has it.
func (tx *Tx) RemoveRole(role *CustomRole) error {
	holders, err := tx.UsersWithRole(role.Name)
	if err != nil {
		return err
	}
	if len(holders) > 0 {
		return Errorf(ErrConflict, "%s still has the role %q; give them another first", holders[0].Username, role.Name)
	}
	return tx.db.Delete(role).Error
}

func (tx *Tx) announceRights(users []User) {
	for _, user := range users {
		tx.announce(Changed{Subject: AccessChanged, ID: user.ID})
	}
}
