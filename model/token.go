package model

import (
	"time"

	"gorm.io/gorm"
)

// TokenKind is what a token is good for. One kind never stands in for another.
type TokenKind string

// The kinds of token.
const (
	APIToken   TokenKind = "api"
	Session    TokenKind = "session"
	SignInLink TokenKind = "link"
	Challenge  TokenKind = "challenge" // half a sign-in, which a one-time code completes
	AppTicket  TokenKind = "app-ticket"
	AppPass    TokenKind = "app-pass"
)

// Token is a credential. Only the hash of its secret is kept.
type Token struct {
	ID         string
	UserID     string
	User       *User
	Kind       TokenKind
	Name       string  // of an AppTicket or an AppPass, the one app that it opens
	ParentID   *string // the token that it is revoked with
	Hash       string
	Scopes     []string `gorm:"serializer:json"` // of an APIToken; none leaves it all of its user's rights
	Makers     Set      // of an APIToken, the IDs of the other users who may have seen its secret
	Address    string   // where a Session began
	Browser    string   // the User-Agent that a Session began with
	LastUsedAt *time.Time
	CreatedAt  time.Time
	ExpiresAt  *time.Time
}

const unexpired = "(tokens.expires_at IS NULL OR tokens.expires_at > ?)"

// usableTokens selects the unexpired tokens of users who are not suspended, with those users.
func (q Queries) usableTokens() *gorm.DB {
	return q.db.Joins("User").Where(`NOT "User".suspended AND `+unexpired, Now())
}

// TokenByHash finds a usable token, with its user.
func (q Queries) TokenByHash(kind TokenKind, hash string) (*Token, error) {
	query := q.usableTokens().Where("hash = ? AND kind = ?", hash, kind)
	return one[Token](query, "such token of kind", string(kind))
}

// Token finds a usable token by ID, with its user.
func (q Queries) Token(id string) (*Token, error) {
	return one[Token](q.usableTokens().Where("tokens.id = ?", id), "token", id)
}

// Tokens lists a user's unexpired tokens of one kind, newest first.
func (q Queries) Tokens(userID string, kind TokenKind) ([]Token, error) {
	return all[Token](q.db.Where("user_id = ? AND kind = ? AND "+unexpired, userID, kind, Now()).Order("created_at DESC"))
}

// AddToken stores a token, and drops those of the same user that have expired.
func (tx *Tx) AddToken(token *Token) error {
	if err := tx.db.Where("user_id = ? AND expires_at <= ?", token.UserID, Now()).Delete(&Token{}).Error; err != nil {
		return err
	}
	return tx.db.Omit("User").Create(token).Error
}

// RemoveToken revokes one of a user's tokens.
func (tx *Tx) RemoveToken(userID, id string) error {
	tx.announce(Changed{Subject: AccessChanged, ID: userID})
	return removed(tx.db.Where("id = ? AND user_id = ?", id, userID).Delete(&Token{}), "token or sign-in", id)
}

// RemoveSignIns ends a user's sessions and unused links, except the token with ID keep.
func (tx *Tx) RemoveSignIns(userID, keep string) error {
	tx.announce(Changed{Subject: AccessChanged, ID: userID})
	return tx.db.Where("user_id = ? AND kind <> ? AND id <> ?", userID, APIToken, keep).Delete(&Token{}).Error
}

// RemoveLinks ends a user's unused sign-in links.
func (tx *Tx) RemoveLinks(userID string) error {
	tx.announce(Changed{Subject: AccessChanged, ID: userID})
	return tx.db.Where("user_id = ? AND kind = ?", userID, SignInLink).Delete(&Token{}).Error
}

// MarkUsed records that a token is in use, unless that has been recorded since the given time.
func (tx *Tx) MarkUsed(id string, since time.Time) error {
	return tx.db.Model(&Token{}).Where("id = ? AND (last_used_at IS NULL OR last_used_at < ?)", id, since).Update("last_used_at", Now()).Error
}

// RemoveTokens revokes every credential of a user.
func (tx *Tx) RemoveTokens(userID string) error {
	tx.announce(Changed{Subject: AccessChanged, ID: userID})
	return tx.db.Where("user_id = ?", userID).Delete(&Token{}).Error
}
