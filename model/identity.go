package model

import (
	"time"

	"gorm.io/gorm"
)

// Identity ties an account to a person at the single sign-on provider.
type Identity struct {
	UserID        string `gorm:"primaryKey"`
	Issuer        string
	Subject       string
	RefreshSealed string    // empty: the provider cannot be asked about them
	ConfirmedAt   time.Time // when the provider last vouched for them
	Lapsed        bool      // the user's suspension is the provider's doing, not an admin's
}

// Identity finds the identity of a provider's subject.
func (q Queries) Identity(issuer, subject string) (*Identity, error) {
	return one[Identity](q.db.Where("issuer = ? AND subject = ?", issuer, subject), "identity", subject)
}

// IdentityOf finds a user's identity at a provider.
func (q Queries) IdentityOf(issuer, userID string) (*Identity, error) {
	return one[Identity](q.db.Where("issuer = ? AND user_id = ?", issuer, userID), "identity of user", userID)
}

// ActiveIdentities lists a provider's identities whose users are not suspended, longest unconfirmed first.
func (q Queries) ActiveIdentities(issuer string) ([]Identity, error) {
	return all[Identity](q.db.Where("issuer = ? AND user_id IN (SELECT id FROM users WHERE NOT suspended)", issuer).Order("confirmed_at"))
}

// SetIdentity stores a user's identity, in place of any that they had.
func (tx *Tx) SetIdentity(identity *Identity) error {
	return tx.db.Save(identity).Error
}

// RenewGrace gives a user of the provider the full time to sign in there.
func (tx *Tx) RenewGrace(userID string) error {
	return tx.db.Exec("UPDATE identities SET confirmed_at = ? WHERE user_id = ?", Now(), userID).Error
}

// AfterUpdate is GORM's hook. Whoever saves a user as suspended takes the suspension
// over from the provider, so that signing in there cannot undo an admin's decision.
func (u *User) AfterUpdate(db *gorm.DB) error {
	if !u.Suspended {
		return nil
	}
	return db.Model(&Identity{}).Where("user_id = ? AND lapsed", u.ID).Update("lapsed", false).Error
}
