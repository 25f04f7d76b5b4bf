package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"time"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// SecretPrefix starts every secret. Random characters follow.
const SecretPrefix = "yurt_"

// Use does not extend a lifetime. That of an API token is chosen when it is made.
var lifetimes = map[model.TokenKind]time.Duration{
	model.Session:    7 * 24 * time.Hour,
	model.SignInLink: 24 * time.Hour,
	model.Challenge:  10 * time.Minute,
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
	secret := SecretPrefix + rand.Text()
	token := model.Token{ID: model.NewID(), UserID: user.ID, Kind: kind, Name: name, Hash: hashSecret(secret)}
	if lifetime, limited := lifetimes[kind]; limited {
		token.ExpiresAt = new(model.Now().Add(lifetime))
	}
	return Credential{token, secret}
}

const (
	rememberedTokens = 4096
	// useGrain is how often the last use of a token in use is written down.
	useGrain = time.Minute
	// recheck is how long a stream outlives a change by another process, such as `yurt admin`.
	recheck = 30 * time.Second
)

type tokenKey struct {
	kind model.TokenKind
	hash string
}

// grant is what a token stands for, and until when.
type grant struct {
	who       model.Actor
	expiresAt *time.Time
}

// Authenticate returns the actor whom a secret of the given kind stands for.
func (s *Service) Authenticate(ctx context.Context, kind model.TokenKind, secret string) (model.Actor, error) {
	key := tokenKey{kind, hashSecret(secret)}
	granted, err := s.grants.Get(ctx, key, func() (grant, error) { return s.readGrant(ctx, key) })
	if errors.Is(err, model.ErrNotFound) || err == nil && granted.expiresAt != nil && time.Now().After(*granted.expiresAt) {
		return model.Actor{}, model.Errorf(model.ErrSignedOut, "the token is unknown, revoked or expired, or its user is suspended")
	}
	return granted.who, err
}

func (s *Service) readGrant(ctx context.Context, key tokenKey) (grant, error) {
	q := s.db.Read(ctx)
	token, err := q.TokenByHash(key.kind, key.hash)
	if err != nil {
		return grant{}, err
	}
	if since := model.Now().Add(-useGrain); token.LastUsedAt == nil || token.LastUsedAt.Before(since) {
		// The request does not wait for the disk, and reading goes on when it is full.
		go s.markUsed(context.WithoutCancel(ctx), token.ID, since)
	}
	who, err := actorOf(q, token)
	return grant{who, token.ExpiresAt}, err
}

func (s *Service) markUsed(ctx context.Context, tokenID string, since time.Time) {
	if err := s.db.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.MarkUsed(tokenID, since) }); err != nil {
		slog.Warn("recording a token's last use", "error", err)
	}
}

func actorOf(q model.Queries, token *model.Token) (model.Actor, error) {
	who, err := q.ActorOf(token.User)
	if err != nil {
		return model.Actor{}, err
	}
	who.TokenID = token.ID
	return access.Narrow(who, token.Scopes), nil
}

// WhileValid returns a context that also ends when who's credential is revoked or expires,
// they are suspended, or their rights change. Every long-lived request runs under one.
func (s *Service) WhileValid(ctx context.Context, who model.Actor) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	changed := s.hub.Watch(ctx, func(changed model.Changed) bool {
		return changed.Subject == model.AccessChanged && (changed.ID == who.UserID || changed.ID == "")
	})
	go func() {
		defer cancel()
		for wait := s.validFor(ctx, who); wait > 0; wait = s.validFor(ctx, who) {
			select {
			case <-changed:
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// validFor returns how long who's rights can be relied on, unless a change is announced.
func (s *Service) validFor(ctx context.Context, who model.Actor) time.Duration {
	q := s.db.Read(ctx)
	token, err := q.Token(who.TokenID)
	if err != nil {
		return 0
	}
	if now, err := actorOf(q, token); err != nil || !now.SameRights(who) {
		return 0
	}
	if token.ExpiresAt != nil {
		return min(recheck, time.Until(*token.ExpiresAt))
	}
	return recheck
}
