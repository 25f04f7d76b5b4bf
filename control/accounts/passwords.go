package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const (
	shortestPassword = 8
	longestPassword  = 72 // bytes; bcrypt reads no more
	passwordCost     = 11
)

var (
	errNoMatch      = model.Errorf(model.ErrSignedOut, "that name and password do not match")
	errPasswordsOff = model.Errorf(model.ErrForbidden, "passwords are turned off here; people sign in with single sign-on")
)

func hashPassword(field, password string) (string, error) {
	if utf8.RuneCountInString(password) < shortestPassword || len(password) > longestPassword {
		return "", wire.FieldErrors{field: fmt.Sprintf("must have at least %d characters and at most %d bytes", shortestPassword, longestPassword)}
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), passwordCost)
	return string(hash), err
}

// passwordMatches takes as long without a hash as with one, so that timing does not tell who has an account.
func passwordMatches(hash, password string) bool {
	if hash == "" {
		_, _ = bcrypt.GenerateFromPassword(nil, passwordCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
}

// SignIn checks a password. It returns a session, or a challenge if the user has an authenticator app.
func (s *Service) SignIn(ctx context.Context, name, password string, from Origin) (credential Credential, err error) {
	if s.PasswordsOff {
		return credential, errPasswordsOff
	}
	if err := s.attempts.allow(from.Address, name); err != nil {
		return credential, err
	}
	user, err := s.db.Read(ctx).UserNamed(name)
	if errors.Is(err, model.ErrNotFound) {
		user = &model.User{}
	} else if err != nil {
		return credential, err
	}
	if !passwordMatches(user.PasswordHash, password) {
		return credential, errNoMatch
	}
	s.attempts.succeeded(from.Address, name)
	err = s.db.Change(ctx, from.actor(user), func(tx *model.Tx) error {
		if latest, err := tx.User(user.ID); err != nil || latest.PasswordHash != user.PasswordHash {
			return cmp.Or(err, errNoMatch) // it was reset while it was being checked
		}
		credential, err = admit(tx, user.ID, from)
		return err
	})
	return credential, err
}

// checkOwnPassword guards a change to how the caller signs in. An account without a password passes.
func (s *Service) checkOwnPassword(ctx context.Context, who model.Actor, field, password string) error {
	user, err := s.ownAccount(ctx, who)
	if err != nil {
		return err
	}
	if user.PasswordHash == "" {
		// With no password to ask for, a token alone must not take over the account.
		if token, err := s.db.Read(ctx).Token(who.TokenID); err == nil && token.Kind == model.APIToken {
			return model.Errorf(model.ErrForbidden, "this account has no password yet; sign in by a link, and do this in the dashboard")
		}
		return maySignIn(user)
	}
	if err := s.attempts.allow(who.Address, who.Name); err != nil {
		return err
	}
	if !passwordMatches(user.PasswordHash, password) {
		return wire.FieldErrors{field: "is not your password"}
	}
	s.attempts.succeeded(who.Address, who.Name)
	return nil
}

// SetPassword changes the caller's password and signs out their other browsers.
func (s *Service) SetPassword(ctx context.Context, who model.Actor, request wire.NewPassword) error {
	if err := s.checkOwnPassword(ctx, who, "current", request.Current); err != nil {
		return err
	}
	if s.PasswordsOff {
		return errPasswordsOff
	}
	hash, err := hashPassword("new", request.New)
	if err != nil {
		return err
	}
	return s.db.Change(ctx, who, func(tx *model.Tx) error {
		user, err := tx.User(who.UserID)
		if err != nil {
			return err
		}
		user.PasswordHash = hash
		if err := tx.SaveUser(user); err != nil {
			return err
		}
		return tx.RemoveSignIns(user.ID, who.TokenID)
	})
}
