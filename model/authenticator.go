package model

// Authenticator is a user's app for one-time codes.
type Authenticator struct {
	UserID       string   `gorm:"primaryKey"`
	SaltSecret   string   // the app's key is derived from this and the server's secret key
	Confirmed    bool     // until then, signing in asks for no code
	LastStep     int64    // the period of the last code used; no code of it or before it works
	RecoveryHash []string `gorm:"serializer:json"` // of each unused recovery code
}

// Authenticator finds a user's authenticator, confirmed or not.
func (q Queries) Authenticator(userID string) (*Authenticator, error) {
	return one[Authenticator](q.db.Where("user_id = ?", userID), "authenticator app of the user", userID)
}

// UsersWithTOTP lists the IDs of those of the given users, or with none of all, who have a confirmed authenticator.
func (q Queries) UsersWithTOTP(userIDs ...string) (ids []string, err error) {
	query := q.db.Model(&Authenticator{}).Where("confirmed")
	if len(userIDs) > 0 {
		query = query.Where("user_id IN ?", userIDs)
	}
	err = query.Pluck("user_id", &ids).Error
	return ids, err
}

// SaveAuthenticator stores a user's authenticator in place of any other.
func (tx *Tx) SaveAuthenticator(authenticator *Authenticator) error {
	return tx.db.Save(authenticator).Error
}

// RemoveAuthenticator forgets a user's authenticator, if there is one.
func (tx *Tx) RemoveAuthenticator(userID string) error {
	return tx.db.Delete(&Authenticator{UserID: userID}).Error
}
