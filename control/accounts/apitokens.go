package accounts

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const longestTokenName = 100

// tokenOwner returns the caller, or for those who manage users the user named.
func tokenOwner(q model.Queries, who model.Actor, username string) (*model.User, error) {
	if err := access.Account(who); err != nil {
		return nil, err
	}
	if username == "" || names.Fold(username) == who.Name {
		return q.User(who.UserID)
	}
	return managed(q, who, username)
}

// CreateToken makes an API token. The reply is the only place where its secret appears.
func (s *Service) CreateToken(ctx context.Context, who model.Actor, request wire.NewToken) (view wire.Token, err error) {
	err = s.db.Change(ctx, who, func(tx *model.Tx) error {
		user, err := tokenOwner(tx.Queries, who, request.User)
		if err != nil {
			return err
		}
		name, err := tokenName(request.Name)
		if err != nil {
			return err
		}
		token := newCredential(user, model.APIToken, name)
		token.Scopes = slices.Compact(slices.Sorted(slices.Values(request.Scopes)))
		if err := access.CheckScopes(token.Scopes); err != nil {
			return err
		}
		if token.ExpiresAt, err = expiry(request.ExpiresIn); err != nil {
			return err
		}
		if err := inherit(tx, &token.Token); err != nil {
			return err
		}
		err = tx.AddToken(&token.Token)
		view = tokenView(token.Token)
		view.Secret = token.Secret
		return err
	})
	return view, err
}

func tokenName(typed string) (string, error) {
	name := strings.TrimSpace(typed)
	if name == "" || len(name) > longestTokenName || strings.ContainsFunc(name, unicode.IsControl) {
		return "", wire.FieldErrors{"name": "must be one line of 1 to 100 bytes"}
	}
	return name, nil
}

// expiry is nil for a token that lasts until it is revoked.
func expiry(asked string) (*time.Time, error) {
	if strings.TrimSpace(asked) == "" {
		return nil, nil
	}
	lifetime, err := timetable.ParseDuration(asked)
	if err != nil {
		return nil, wire.FieldErrors{"expires_in": err.Error()}
	}
	if lifetime <= 0 {
		return nil, nil
	}
	return new(model.Now().Add(lifetime)), nil
}

// inherit keeps a new token from escaping the limits of the credential that makes it.
func inherit(tx *model.Tx, token *model.Token) error {
	if tx.Actor.TokenID == "" {
		return nil
	}
	parent, err := tx.Token(tx.Actor.TokenID)
	if err != nil {
		return err
	}
	if parent.Kind == model.APIToken && parent.ExpiresAt != nil && (token.ExpiresAt == nil || token.ExpiresAt.After(*parent.ExpiresAt)) {
		token.ExpiresAt = parent.ExpiresAt
	}
	makers := append(parent.Makers.Names(), parent.UserID)
	token.Makers = model.SetOf(slices.DeleteFunc(makers, func(id string) bool { return id == token.UserID })...)
	return nil
}

// Tokens lists the API tokens of the user named, or with "" the caller's.
func (s *Service) Tokens(ctx context.Context, who model.Actor, username string) ([]wire.Token, error) {
	q := s.db.Read(ctx)
	user, err := tokenOwner(q, who, username)
	if err != nil {
		return nil, err
	}
	tokens, err := q.Tokens(user.ID, model.APIToken)
	views := make([]wire.Token, len(tokens))
	for i, token := range tokens {
		views[i] = tokenView(token)
	}
	return views, err
}

func tokenView(token model.Token) wire.Token {
	return wire.Token{
		ID: token.ID, Name: token.Name, Scopes: token.Scopes,
		CreatedAt: token.CreatedAt, ExpiresAt: token.ExpiresAt, LastUsedAt: token.LastUsedAt,
	}
}

// Revoke ends a token or a session of the user named, or with "" of the caller.
// Any credential may end itself, whatever its scopes.
func (s *Service) Revoke(ctx context.Context, who model.Actor, username, tokenID string) error {
	return s.db.Change(ctx, who, func(tx *model.Tx) error {
		if tokenID != "" && tokenID == who.TokenID {
			return tx.RemoveToken(who.UserID, tokenID)
		}
		user, err := tokenOwner(tx.Queries, who, username)
		if err != nil {
			return err
		}
		return tx.RemoveToken(user.ID, tokenID)
	})
}
