package sso

import (
	"context"
	"errors"
	"fmt"

	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/model"
)

// actor is the cause of what the provider's word changes.
func actor(address string) model.Actor {
	who := model.System
	who.Name, who.Address = "Single sign-on", address
	return who
}

// admit returns the account of a grant's subject, made or restored if need be.
func (s *Service) admit(ctx context.Context, grant oidc.Grant, address string) (user *model.User, err error) {
	err = s.DB.Change(ctx, actor(address), func(tx *model.Tx) error {
		identity, err := tx.Identity(s.Issuer, grant.Subject)
		if errors.Is(err, model.ErrNotFound) {
			identity, err = s.enroll(tx, grant)
		}
		if err != nil {
			return err
		}
		if user, err = tx.User(identity.UserID); err != nil {
			return err
		}
		if user.Suspended {
			if !identity.Lapsed {
				return model.Errorf(model.ErrForbidden, "an admin has suspended your account")
			}
			if err := accounts.Reinstate(tx, user); err != nil {
				return err
			}
		}
		return s.confirm(tx, identity, user, grant)
	})
	return user, err
}

// enroll makes an account. An address never leads to an existing one: its holder can change at the provider.
func (s *Service) enroll(tx *model.Tx, grant oidc.Grant) (*model.Identity, error) {
	user := &model.User{ID: model.NewID(), Role: model.Member, Timezone: "UTC"}
	if email := grant.Claims.VerifiedEmail(); names.IsEmail(email) {
		if _, err := tx.UserNamed(email); err == nil {
			return nil, model.Errorf(model.ErrConflict,
				"an account with the address %s exists already; sign in to it with its password or an admin's link, then link it to %s on the account page", email, s.Name)
		}
		user.Email = email
	}
	var err error
	if user.Username, err = freeName(tx.Queries, usernameOf(grant.Claims)); err != nil {
		return nil, err
	}
	return &model.Identity{UserID: user.ID, Issuer: s.Issuer, Subject: grant.Subject}, tx.AddUser(user)
}

func freeName(q model.Queries, wanted string) (string, error) {
	for name, n := wanted, 2; ; name, n = fmt.Sprintf("%s-%d", wanted, n), n+1 {
		if _, err := q.UserNamed(name); errors.Is(err, model.ErrNotFound) {
			return name, nil
		} else if err != nil {
			return "", err
		}
	}
}

func (s *Service) link(ctx context.Context, who model.Actor, grant oidc.Grant) error {
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		user, err := tx.User(who.UserID)
		if err != nil {
			return err
		}
		if user.Service {
			return model.Errorf(model.ErrForbidden, "a service account cannot be linked to a person")
		}
		identity, err := tx.Identity(s.Issuer, grant.Subject)
		switch {
		case errors.Is(err, model.ErrNotFound):
			identity = &model.Identity{UserID: user.ID, Issuer: s.Issuer, Subject: grant.Subject}
		case err != nil:
			return err
		case identity.UserID != user.ID:
			return model.Errorf(model.ErrConflict, "that identity is linked to another account")
		}
		return s.confirm(tx, identity, user, grant)
	})
}

// confirm records that the provider vouches for a user, and brings their groups and role in line.
func (s *Service) confirm(tx *model.Tx, identity *model.Identity, user *model.User, grant oidc.Grant) error {
	identity.ConfirmedAt, identity.Lapsed = model.Now(), false
	if err := s.store(tx, identity, grant); err != nil || grant.Claims == nil {
		return err
	}
	if err := s.followGroups(tx, user, grant.Claims); err != nil {
		return err
	}
	return s.followRole(tx, user, grant.Claims)
}

// store saves an identity with a grant's refresh token. Some providers give one only at the first sign-in.
func (s *Service) store(tx *model.Tx, identity *model.Identity, grant oidc.Grant) error {
	if grant.RefreshToken != "" {
		identity.RefreshSealed = s.Values.Seal(refreshPurpose(identity), grant.RefreshToken)
	}
	return tx.SetIdentity(identity)
}

func refreshPurpose(identity *model.Identity) string { return "sso/refresh/" + identity.UserID }
