package accounts

import (
	"context"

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
