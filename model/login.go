package model

import "time"

// Anyone can begin a login, so their number is bounded.
const mostPendingLogins = 10_000

// PendingLogin is a program that waits for a person to sign it in.
type PendingLogin struct {
	Code                      string `gorm:"primaryKey"`
	Name, Address, SecretHash string
	ApproverID                *string // of the session that approved it
	ExpiresAt                 time.Time
}

// Login finds a pending login that has not expired.
func (q Queries) Login(code string) (*PendingLogin, error) {
	return one[PendingLogin](q.db.Where("code = ? AND expires_at > ?", code, Now()), "sign-in", code)
}

// AddLogin stores a login, and drops those that have expired or are the oldest of too many.
func (tx *Tx) AddLogin(login *PendingLogin) error {
	tooOld := tx.db.Model(&PendingLogin{}).Select("expires_at").Order("expires_at DESC").Offset(mostPendingLogins).Limit(1)
	if err := tx.db.Where("expires_at <= ? OR expires_at <= (?)", Now(), tooOld).Delete(&PendingLogin{}).Error; err != nil {
		return err
	}
	return tx.db.Create(login).Error
}

// ApproveLogin records the session that approves a login.
func (tx *Tx) ApproveLogin(login *PendingLogin, sessionID string) error {
	return tx.db.Model(login).Update("approver_id", sessionID).Error
}

// RemoveLogin ends a login, or reports that it has ended already.
func (tx *Tx) RemoveLogin(login *PendingLogin) error {
	return removed(tx.db.Delete(login), "sign-in", login.Code)
}
