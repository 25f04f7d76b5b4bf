package accounts

import (
	"context"
	"errors"
	"net/url"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

const (
	// LinkPath is the dashboard's page where a sign-in link leads. Its query holds the token.
	LinkPath = "/signin/link"
	// passwordPath is where someone without a password goes on to, to choose one.
	passwordPath = "/account"
)

var errNoLink = model.Errorf(model.ErrSignedOut, "this link has been used or has expired; ask an admin for a new one, or run `yurt admin link` on the server")

// Invite adds an account without a password, and returns the link by which its owner gets in.
func (s *Service) Invite(ctx context.Context, who model.Actor, invitation wire.Invitation, serverURL string) (link wire.SignInLink, err error) {
	user, err := s.newUser(ctx, who, wire.NewUser{Username: invitation.Username, Email: invitation.Email, Role: invitation.Role})
	if err != nil {
		return link, err
	}
	if s.PasswordsOff {
		return link, errPasswordsOff
	}
	err = s.db.Change(ctx, who, func(tx *model.Tx) error {
		if err := tx.AddUser(user); err != nil {
			return err
		}
		link, err = addLink(tx, user, serverURL, passwordPath)
		return err
	})
	return link, err
}

// ResetPassword ends a user's password, sessions and earlier links, and returns a link by
// which they choose another. A user who has an authenticator app still needs it.
func (s *Service) ResetPassword(ctx context.Context, who model.Actor, username, serverURL string) (link wire.SignInLink, err error) {
	err = s.manage(ctx, who, username, func(tx *model.Tx, user *model.User) error {
		if s.PasswordsOff {
			return errPasswordsOff
		}
		// The link leads to a session, which has no scopes.
		if err := access.Account(who); err != nil {
			return err
		}
		link, err = resetPassword(tx, user, serverURL)
		return err
	})
	return link, err
}

// Recover is ResetPassword that also reinstates the user and forgets their authenticator
// app. It takes no actor, because it is only for whoever has the server's data folder.
func (s *Service) Recover(ctx context.Context, username, serverURL string) (link wire.SignInLink, err error) {
	err = s.manage(ctx, model.System, username, func(tx *model.Tx, user *model.User) error {
		if err := errors.Join(Reinstate(tx, user), tx.RemoveAuthenticator(user.ID)); err != nil {
			return err
		}
		link, err = resetPassword(tx, user, serverURL)
		return err
	})
	return link, err
}

// NewLink returns a link that signs a user in, and changes nothing else. Like Recover, it takes no actor.
func (s *Service) NewLink(ctx context.Context, username, serverURL string) (link wire.SignInLink, err error) {
	err = s.manage(ctx, model.System, username, func(tx *model.Tx, user *model.User) error {
		link, err = addLink(tx, user, serverURL, "")
		return err
	})
	return link, err
}

func resetPassword(tx *model.Tx, user *model.User, serverURL string) (wire.SignInLink, error) {
	user.PasswordHash = ""
	if err := errors.Join(tx.SaveUser(user), tx.RemoveSignIns(user.ID, "")); err != nil {
		return wire.SignInLink{}, err
	}
	return addLink(tx, user, serverURL, passwordPath)
}

func addLink(tx *model.Tx, user *model.User, serverURL, next string) (wire.SignInLink, error) {
	if err := maySignIn(user); err != nil {
		return wire.SignInLink{}, err
	}
	link := newCredential(user, model.SignInLink, "")
	query := url.Values{"token": {link.Secret}}
	if next != "" {
		query.Set("next", next)
	}
	view := wire.SignInLink{Username: user.Username, URL: serverURL + LinkPath + "?" + query.Encode(), ExpiresAt: *link.ExpiresAt}
	return view, tx.AddToken(&link.Token)
}

// UseLink spends a sign-in link on a session, or on a challenge if its user has an authenticator app.
func (s *Service) UseLink(ctx context.Context, secret string, from Origin) (credential Credential, err error) {
	link, err := s.db.Read(ctx).TokenByHash(model.SignInLink, hashSecret(secret))
	if err == nil {
		err = s.db.Change(ctx, from.actor(link.User), func(tx *model.Tx) error {
			if err := tx.RemoveToken(link.UserID, link.ID); err != nil {
				return err
			}
			credential, err = admit(tx, link.UserID, from)
			return err
		})
	}
	if errors.Is(err, model.ErrNotFound) {
		err = errNoLink
	}
	return credential, err
}
