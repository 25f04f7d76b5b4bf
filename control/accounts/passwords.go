package accounts

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/time/rate"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

const (
	shortestPassword = 8
	longestPassword  = 72 // bytes; bcrypt reads no more
	passwordCost     = 11
)

var errPasswordsOff = model.Errorf(model.ErrForbidden, "passwords are turned off here; people sign in with single sign-on")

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

// SignIn checks a password that came from a network address, and starts a session.
func (s *Service) SignIn(ctx context.Context, name, password, address string) (Credential, error) {
	if s.PasswordsOff {
		return Credential{}, errPasswordsOff
	}
	if err := s.attempts.allow(address, name); err != nil {
		return Credential{}, err
	}
	user, err := s.db.Read(ctx).UserNamed(name)
	if errors.Is(err, model.ErrNotFound) {
		user = &model.User{}
	} else if err != nil {
		return Credential{}, err
	}
	if !passwordMatches(user.PasswordHash, password) {
		return Credential{}, model.Errorf(model.ErrSignedOut, "that name and password do not match")
	}
	s.attempts.succeeded(address, name)
	return s.issue(ctx, user.Actor(), user, model.Session, "")
}

// SetPassword changes the caller's password and signs out their other browsers.
func (s *Service) SetPassword(ctx context.Context, who model.Actor, request wire.NewPassword) error {
	user, err := s.self(ctx, who)
	if err != nil {
		return err
	}
	if user.PasswordHash != "" {
		if err := s.attempts.allow(who.TokenID, who.Name); err != nil {
			return err
		}
		if !passwordMatches(user.PasswordHash, request.Current) {
			return wire.FieldErrors{"current": "is not your password"}
		}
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

// Guessing is limited by where it comes from, never by the name alone, so that
// nobody can lock someone else out.
const (
	guessesPerName    = 10
	guessesPerAddress = 100
	guessWindow       = 5 * time.Minute
	guessersTracked   = 10_000
)

type guesser struct{ address, name string }

type attempts struct {
	mu       sync.Mutex
	limiters *expirable.LRU[guesser, *rate.Limiter]
}

func newAttempts() *attempts {
	return &attempts{limiters: expirable.NewLRU[guesser, *rate.Limiter](guessersTracked, nil, 0)}
}

func guesserOf(address, name string) guesser {
	return guesser{address, fmt.Sprintf("=%.*s", names.LongestEmail, names.Fold(name))}
}

func (a *attempts) allow(address, name string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.take(guesserOf(address, name), guessesPerName) && a.take(guesser{address: address}, guessesPerAddress) {
		return nil
	}
	return model.Errorf(model.ErrTooMany, "too many wrong passwords; wait a minute and try again")
}

func (a *attempts) take(key guesser, perWindow int) bool {
	limiter, found := a.limiters.Get(key)
	if !found {
		limiter = rate.NewLimiter(rate.Every(guessWindow/time.Duration(perWindow)), perWindow)
		a.limiters.Add(key, limiter)
	}
	return limiter.Allow()
}

func (a *attempts) succeeded(address, name string) { a.limiters.Remove(guesserOf(address, name)) }
