package accounts

import (
	"cmp"
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
)

const longestBrowser = 200

// StartSession signs in a user whose identity the caller has established, from a network address and a User-Agent.
func (s *Service) StartSession(ctx context.Context, user *model.User, address, browser string) (session Credential, err error) {
	from := Origin{address, browser}
	err = s.db.Change(ctx, from.actor(user), func(tx *model.Tx) error {
		session, err = signIn(tx, user.ID, model.Session, from)
		return err
	})
	return session, err
}

// Origin is where a sign-in comes from.
type Origin struct{ Address, Browser string }

func (o Origin) actor(user *model.User) model.Actor {
	return model.Actor{UserID: user.ID, Name: user.Username, Role: user.Role, Address: o.Address}
}

// admit follows a good password or link with a session, or with a challenge for a one-time code.
func admit(tx *model.Tx, userID string, from Origin) (Credential, error) {
	needsCode, err := hasTOTP(tx.Queries, userID)
	switch {
	case err != nil:
		return Credential{}, err
	case needsCode:
		return signIn(tx, userID, model.Challenge, from)
	}
	return signIn(tx, userID, model.Session, from)
}

// signIn stores a session, or the challenge that comes before one, for a user who may have it.
func signIn(tx *model.Tx, userID string, kind model.TokenKind, from Origin) (Credential, error) {
	user, err := tx.User(userID)
	if err != nil {
		return Credential{}, err
	}
	if err := maySignIn(user); err != nil {
		return Credential{}, err
	}
	credential := newCredential(user, kind, "")
	credential.Address, credential.Browser = from.Address, plain.Text(from.Browser, longestBrowser)
	credential.LastUsedAt = new(model.Now())
	return credential, tx.AddToken(&credential.Token)
}

func maySignIn(user *model.User) error {
	switch {
	case user.Service:
		return model.Errorf(model.ErrForbidden, "%s is a service account, which has only API tokens", user.Username)
	case user.Suspended:
		return model.Errorf(model.ErrForbidden, "the account %s is suspended; an admin can reinstate it", user.Username)
	}
	return nil
}

// Sessions lists the caller's sign-ins, newest first. Revoke ends one.
func (s *Service) Sessions(ctx context.Context, who model.Actor) ([]wire.Session, error) {
	if err := access.Account(who); err != nil {
		return nil, err
	}
	sessions, err := s.db.Read(ctx).Tokens(who.UserID, model.Session)
	views := make([]wire.Session, len(sessions))
	for i, session := range sessions {
		views[i] = wire.Session{
			ID: session.ID, Address: session.Address, Browser: session.Browser, Current: session.ID == who.TokenID,
			CreatedAt: session.CreatedAt, LastUsedAt: *cmp.Or(session.LastUsedAt, &session.CreatedAt),
		}
	}
	return views, err
}
