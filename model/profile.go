package model

import "errors"

// Profile is how one user likes their spaces.
type Profile struct {
	UserID            string `gorm:"primaryKey"`
	Shell             string
	GitName, GitEmail string
	Dotfiles          string
	Env               map[string]string `gorm:"serializer:json"`
	KeySerial         int               // counts replacements of the SSH key for git
}

// Profile returns a user's profile, which is empty until they first change it.
func (q Queries) Profile(userID string) (*Profile, error) {
	profile, err := one[Profile](q.db.Where("user_id = ?", userID), "profile", userID)
	if errors.Is(err, ErrNotFound) {
		return &Profile{UserID: userID}, nil
	}
	return profile, err
}

// SaveProfile stores a user's profile.
func (tx *Tx) SaveProfile(profile *Profile) error {
	tx.announce(Changed{Subject: ProfileChanged, ID: profile.UserID})
	return tx.db.Save(profile).Error
}
