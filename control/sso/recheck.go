package sso

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/model"
)

const (
	checksAtOnce = 8
	longestCheck = time.Minute
	// After a power cut, Yurt may be up before the provider or the way to it.
	leastPatience = time.Hour
)

var errNoRefresh = errors.New("there is no refresh token")

// Run asks the provider about everyone, again and again, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	if s.Provider == nil {
		return
	}
	if s.DB.Shared() {
		// The server that led before finishes the checks that it began, and a refresh token is good only once.
		select {
		case <-time.After(min(s.Recheck, longestCheck)):
		case <-ctx.Done():
		}
	}
	s.askingSince = time.Now()
	ticker := time.NewTicker(s.Recheck)
	defer ticker.Stop()
	for {
		if err := s.recheckAll(ctx); err != nil && ctx.Err() == nil {
			s.Log.Warn("not everyone could be checked with the single sign-on provider", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) recheckAll(ctx context.Context) error {
	identities, err := s.DB.Read(ctx).ActiveIdentities(s.Issuer)
	if err != nil {
		return err
	}
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for _, identity := range identities {
		if ctx.Err() != nil {
			break
		}
		// A check that has begun must finish, or a rotated refresh token would be lost.
		checks.Go(func() error { return s.recheck(context.WithoutCancel(ctx), identity) })
	}
	return checks.Wait()
}

func (s *Service) recheck(ctx context.Context, asked model.Identity) error {
	grant, answer := s.ask(ctx, &asked)
	err := s.DB.Change(ctx, actor(""), func(tx *model.Tx) error {
		identity, err := tx.IdentityOf(s.Issuer, asked.UserID)
		if err != nil || !identity.ConfirmedAt.Equal(asked.ConfirmedAt) { // a sign-in since then is newer word
			return err
		}
		return s.settle(tx, identity, grant, answer)
	})
	if err != nil || isRemoval(answer) || errors.Is(answer, errNoRefresh) {
		return err
	}
	return answer
}

func (s *Service) ask(ctx context.Context, identity *model.Identity) (oidc.Grant, error) {
	if identity.RefreshSealed == "" {
		return oidc.Grant{}, errNoRefresh
	}
	token, err := s.Values.Unseal(refreshPurpose(identity), identity.RefreshSealed)
	if err != nil {
		return oidc.Grant{}, err
	}
	grant, err := s.Provider.Refresh(ctx, identity.Subject, token)
	if err == nil && grant.Claims != nil {
		err = s.checkDomain(grant.Claims)
	}
	if grant.RefreshToken == token {
		grant.RefreshToken = "" // it is stored already
	}
	return grant, err
}

func isRemoval(answer error) bool {
	return errors.Is(answer, oidc.ErrRevoked) || errors.Is(answer, model.ErrForbidden)
}

func (s *Service) outOfGrace(identity *model.Identity, answer error) bool {
	askedEnough := errors.Is(answer, errNoRefresh) || time.Since(s.askingSince) > min(s.Grace, leastPatience)
	return askedEnough && time.Since(identity.ConfirmedAt) > s.Grace
}

func (s *Service) settle(tx *model.Tx, identity *model.Identity, grant oidc.Grant, answer error) error {
	user, err := tx.User(identity.UserID)
	switch {
	case err != nil:
		return err
	case user.Suspended: // by an admin, while the provider was being asked
	case identity.Lapsed: // reinstated, or the last admin: they get time to sign in
		identity.ConfirmedAt, identity.Lapsed = model.Now(), false
	case answer == nil:
		return s.confirm(tx, identity, user, grant)
	case isRemoval(answer), s.outOfGrace(identity, answer):
		s.Log.Info("the single sign-on provider no longer vouches for a user", "user", user.Username, "why", answer)
		return lapse(tx, identity, user)
	case grant.RefreshToken == "":
		return nil
	}
	return s.store(tx, identity, grant)
}

// lapse ends a user's access until they next sign in through the provider.
func lapse(tx *model.Tx, identity *model.Identity, user *model.User) error {
	err := accounts.Suspend(tx, user)
	if errors.Is(err, model.ErrConflict) { // the last admin: `yurt admin link` must still work, but nothing that they held
		user.Suspended, user.PasswordHash = false, ""
		err = errors.Join(tx.SaveUser(user), tx.RemoveTokens(user.ID))
	}
	if err != nil {
		return err
	}
	identity.RefreshSealed, identity.Lapsed = "", true
	return tx.SetIdentity(identity)
}
