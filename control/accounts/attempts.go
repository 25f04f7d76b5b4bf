package accounts

import (
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/time/rate"

	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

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

// succeeded also gives the address its try back, so that an office signing in is not taken for a guesser.
func (a *attempts) succeeded(address, name string) {
	a.limiters.Remove(guesserOf(address, name))
	if limiter, found := a.limiters.Get(guesser{address: address}); found {
		limiter.AllowN(time.Now(), -1)
	}
}

// Six digits are few enough to guess from many addresses, so an account has a limit
// too. Only someone past the password counts against it, one address cannot use it
// up, and it never holds back a recovery code, which is too long to guess.
const (
	codesPerAddress = 5
	codesPerAccount = 10
)

func (a *attempts) allowCode(address, userID string, short bool) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !short || a.take(guesserOf(address, userID), codesPerAddress) && a.take(guesser{name: userID}, codesPerAccount) {
		return nil
	}
	return model.Errorf(model.ErrTooMany, "too many wrong codes; wait a minute and try again, or use a recovery code")
}
