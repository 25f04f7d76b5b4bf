package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

const longestTokenName = 100

// Every secret is SecretPrefix and then SecretLength random characters.
const (
	SecretPrefix = "yurt_"
	SecretLength = 26
)

// Use does not extend a lifetime. API tokens last until they are revoked.
var lifetimes = map[model.TokenKind]time.Duration{
	model.Session:    7 * 24 * time.Hour,
	model.SignInLink: 24 * time.Hour,
	model.AppTicket:  time.Minute,
	model.AppPass:    7 * 24 * time.Hour,
}

// Credential is a new token together with its secret, which is never seen again.
type Credential struct {
	model.Token
	Secret string
}

// A secret is 130 random bits, so a quick hash protects it as well as a slow one.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newCredential(user *model.User, kind model.TokenKind, name string) Credential {
	secret := SecretPrefix + rand.Text()[:SecretLength]
	token := model.Token{ID: model.NewID(), UserID: user.ID, Kind: kind, Name: name, Hash: hashSecret(secret)}
	if lifetime, limited := lifetimes[kind]; limited {
		token.ExpiresAt = new(model.Now().Add(lifetime))
	}
	return Credential{token, secret}
}

func (s *Service) issue(ctx context.Context, who model.Actor, user *model.User, kind model.TokenKind, name string) (Credential, error) {
	credential := newCredential(user, kind, name)
	err := s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.AddToken(&credential.Token) })
	return credential, err
}

const rememberedTokens = 4096

type tokenKey struct {
	kind model.TokenKind
	hash string
}

// Authenticate returns the actor whom a secret of the given kind stands for.
func (s *Service) Authenticate(ctx context.Context, kind model.TokenKind, secret string) (model.Actor, error) {
	key := tokenKey{kind, hashSecret(secret)}
	token, err := s.tokens.Get(key, func() (*model.Token, error) { return s.db.Read(ctx).TokenByHash(kind, key.hash) })
	if errors.Is(err, model.ErrNotFound) || err == nil && token.ExpiresAt != nil && time.Now().After(*token.ExpiresAt) {
		return model.Actor{}, model.Errorf(model.ErrSignedOut, "the token is unknown, revoked or expired")
	}
	if err != nil {
		return model.Actor{}, err
	}
	return actorOf(token), nil
}

func actorOf(token *model.Token) model.Actor {
	who := token.User.Actor()
	who.TokenID = token.ID
	return who
}

// WhileValid returns a context that also ends when who's credential is revoked or
// expires, or their role changes. Every long-lived request runs under one.
func (s *Service) WhileValid(ctx context.Context, who model.Actor) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	changed := s.hub.Watch(ctx, live.About(model.AccessChanged, who.UserID))
	go func() {
		defer cancel()
		for {
			token, err := s.db.Read(ctx).Token(who.TokenID)
			if err != nil || token.User.Role != who.Role {
				return
			}
			var expiry <-chan time.Time
			if token.ExpiresAt != nil {
				expiry = time.After(time.Until(*token.ExpiresAt))
			}
			select {
			case <-changed:
			case <-expiry:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// NewLink returns the secret of a link that signs a user in once.
func (s *Service) NewLink(ctx context.Context, who model.Actor, username string) (string, error) {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return "", err
	}
	user, err := s.db.Read(ctx).UserNamed(username)
	if err != nil {
		return "", err
	}
	link, err := s.issue(ctx, who, user, model.SignInLink, "")
	return link.Secret, err
}

// UseLink spends a sign-in link and starts a session.
func (s *Service) UseLink(ctx context.Context, secret string) (session Credential, err error) {
	who, err := s.Authenticate(ctx, model.SignInLink, secret)
	if err == nil {
		err = s.db.Change(ctx, who, func(tx *model.Tx) error {
			if err := tx.RemoveToken(who.UserID, who.TokenID); err != nil {
				return err
			}
			session = newCredential(&model.User{ID: who.UserID}, model.Session, "")
			return tx.AddToken(&session.Token)
		})
	}
	if errors.Is(err, model.ErrSignedOut) || errors.Is(err, model.ErrNotFound) {
		return Credential{}, model.Errorf(model.ErrSignedOut, "this link has been used or has expired; `yurt admin link` on the server prints a new one")
	}
	return session, err
}

// CreateToken makes an API token. The reply is the only place where its secret appears.
func (s *Service) CreateToken(ctx context.Context, who model.Actor, request wire.NewToken) (wire.Token, error) {
	user, err := s.selfOrNamed(ctx, who, request.User)
	if err != nil {
		return wire.Token{}, err
	}
	name, err := tokenName(request.Name)
	if err != nil {
		return wire.Token{}, err
	}
	token, err := s.issue(ctx, who, user, model.APIToken, name)
	return wire.Token{ID: token.ID, Name: name, Secret: token.Secret, CreatedAt: token.CreatedAt}, err
}

func tokenName(typed string) (string, error) {
	name := strings.TrimSpace(typed)
	if name == "" || len(name) > longestTokenName || strings.ContainsFunc(name, unicode.IsControl) {
		return "", wire.FieldErrors{"name": "must be one line of 1 to 100 bytes"}
	}
	return name, nil
}

// Tokens lists the caller's API tokens.
func (s *Service) Tokens(ctx context.Context, who model.Actor) ([]wire.Token, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	tokens, err := s.db.Read(ctx).Tokens(who.UserID, model.APIToken)
	views := make([]wire.Token, len(tokens))
	for i, token := range tokens {
		views[i] = wire.Token{ID: token.ID, Name: token.Name, CreatedAt: token.CreatedAt}
	}
	return views, err
}

// Revoke ends one of the caller's tokens. Revoking who.TokenID signs them out.
func (s *Service) Revoke(ctx context.Context, who model.Actor, tokenID string) error {
	if err := access.SignedIn(who); err != nil {
		return err
	}
	return s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.RemoveToken(who.UserID, tokenID) })
}
