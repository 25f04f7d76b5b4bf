// Package sso owns single sign-on: which account a provider's subject has, what its
// claims make of that account, and the end of its access. The protocol is the Provider's.
package sso

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/model"
)

// Provider is an OpenID Connect provider, as oidc.Client describes it.
type Provider interface {
	SignInURL(ctx context.Context, attempt oidc.Attempt) (string, error)
	Redeem(ctx context.Context, attempt oidc.Attempt, code string) (oidc.Grant, error)
	Refresh(ctx context.Context, subject, refreshToken string) (oidc.Grant, error)
}

// Settings is how single sign-on is set up. Without a Provider it is off.
type Settings struct {
	Provider Provider
	Issuer   string
	Name     string // what people know the provider as

	Domains     []string // of the addresses that may sign in; none: everyone may
	GroupsClaim string   // empty: groups are set in Yurt
	RolesClaim  string
	Roles       []RoleRule // the first match wins; none: roles are set in Yurt

	Recheck time.Duration // between asking the provider about everyone
	Grace   time.Duration // how long access lasts without the provider's word
}

// RoleRule gives a role to those whose roles claim holds a value.
type RoleRule struct {
	Value string
	Role  model.Role
}

// Service is the use cases of single sign-on.
type Service struct {
	Settings
	DB       *model.DB
	Accounts *accounts.Service
	Values   *values.Service
	Log      *slog.Logger

	askingSince time.Time // when Run began
}

// TripLifetime is how long someone may stay at the provider.
const TripLifetime = 15 * time.Minute

const tripPurpose = "sso/trip"

// trip is one visit to the provider. The browser carries it, sealed, so strangers cost the server no memory.
type trip struct {
	oidc.Attempt
	Next    string
	Linker  string // the ID of the session whose account is to be linked
	Expires time.Time
}

// Departure sends a browser to the provider. It must bring Ticket back.
type Departure struct{ URL, Ticket string }

// Return is what a browser brings back from the provider.
type Return struct {
	Ticket, State, Code string
	Refusal             string // the provider's error code
	Address, Browser    string
}

// Arrival is the outcome of a trip. Linking starts no session.
type Arrival struct {
	Session *accounts.Credential
	Next    string
}

var errOff = model.Errorf(model.ErrNotFound, "single sign-on is not set up on this server")

// Begin starts a sign-in that leads on to next.
func (s *Service) Begin(ctx context.Context, next string) (Departure, error) {
	return s.depart(ctx, trip{Next: next})
}

// BeginLink starts to link who's account to whomever they then sign in as at the provider.
func (s *Service) BeginLink(ctx context.Context, who model.Actor, next string) (Departure, error) {
	if err := access.Account(who); err != nil {
		return Departure{}, err
	}
	return s.depart(ctx, trip{Next: next, Linker: who.TokenID})
}

func (s *Service) depart(ctx context.Context, t trip) (Departure, error) {
	if s.Provider == nil {
		return Departure{}, errOff
	}
	t.Attempt, t.Expires = oidc.NewAttempt(), time.Now().Add(TripLifetime)
	url, err := s.Provider.SignInURL(ctx, t.Attempt)
	if err != nil {
		return Departure{}, s.trouble(err)
	}
	encoded, err := json.Marshal(t)
	return Departure{url, s.Values.Seal(tripPurpose, string(encoded))}, err
}

func (s *Service) trouble(err error) error {
	s.Log.Warn("single sign-on failed", "error", err)
	return model.Errorf(model.ErrUnavailable, "%s did not answer as it should; try again, and if that fails, Yurt's log says why", s.Name)
}

// Finish ends a trip. who is whoever the browser is signed in as, if anyone.
func (s *Service) Finish(ctx context.Context, who model.Actor, back Return) (Arrival, error) {
	t, err := s.tripOf(who, back)
	if err != nil {
		return Arrival{}, err
	}
	if back.Refusal != "" {
		return Arrival{}, model.Errorf(model.ErrForbidden, "%s did not sign you in: %.100s", s.Name, back.Refusal)
	}
	grant, err := s.Provider.Redeem(ctx, t.Attempt, back.Code)
	if err != nil {
		return Arrival{}, s.trouble(err)
	}
	if err := s.checkDomain(grant.Claims); err != nil {
		return Arrival{}, err
	}
	if t.Linker != "" {
		return Arrival{Next: t.Next}, s.link(ctx, who, grant)
	}
	user, err := s.admit(ctx, grant, back.Address)
	if err != nil {
		return Arrival{}, err
	}
	session, err := s.Accounts.StartSession(ctx, user, back.Address, back.Browser)
	return Arrival{&session, t.Next}, err
}

func (s *Service) tripOf(who model.Actor, back Return) (t trip, err error) {
	if s.Provider == nil {
		return t, errOff
	}
	encoded, err := s.Values.Unseal(tripPurpose, back.Ticket)
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &t)
	}
	if err != nil || t.State != back.State || time.Now().After(t.Expires) || t.Linker != "" && t.Linker != who.TokenID {
		return t, model.Errorf(model.ErrInvalid, "this sign-in has expired, or was not begun in this browser; start again")
	}
	return t, nil
}

// Identity returns who's identity at the provider, or nil if their account is not linked.
func (s *Service) Identity(ctx context.Context, who model.Actor) (*model.Identity, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	identity, err := s.DB.Read(ctx).IdentityOf(s.Issuer, who.UserID)
	if errors.Is(err, model.ErrNotFound) {
		return nil, nil
	}
	return identity, err
}
