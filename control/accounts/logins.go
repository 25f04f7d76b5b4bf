package accounts

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

const (
	// LoginPath is the dashboard's page where a login is approved. Its query holds the code.
	LoginPath = "/account/login"

	loginLifetime    = 10 * time.Minute
	loginsTracked    = 10_000
	loginsPerAddress = 30
)

var errNoLogin = model.Errorf(model.ErrNotFound, "this sign-in was refused, has expired or is already done; run `yurt login` again")

// Asker is the program that waits for a login, as far as the server can tell.
type Asker struct{ Code, Name, Address string }

type pendingLogin struct {
	Asker
	secretHash string
	approver   atomic.Pointer[model.Actor]
}

// BeginLogin starts to sign in a program at a network address. It grants nothing until someone approves.
func (s *Service) BeginLogin(request wire.NewLogin, address, serverURL string) (wire.Login, error) {
	name, err := tokenName(request.Name)
	if err != nil {
		return wire.Login{}, err
	}
	if !s.attempts.allowLogin(address) {
		return wire.Login{}, model.Errorf(model.ErrTooMany, "too many sign-ins were begun from this address; wait a minute and try again")
	}
	code, secret := rand.Text()[:4]+"-"+rand.Text()[:4], rand.Text()
	s.logins.Add(code, &pendingLogin{Asker: Asker{code, name, address}, secretHash: hashSecret(secret)})
	return wire.Login{Code: code, Secret: secret, URL: serverURL + LoginPath + "?code=" + code}, nil
}

func (a *attempts) allowLogin(address string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.take(guesser{address, "login"}, loginsPerAddress) // guesserOf makes no such name
}

func (s *Service) unanswered(who model.Actor, code string) (*pendingLogin, error) {
	if err := access.Account(who); err != nil {
		return nil, err
	}
	login, found := s.logins.Peek(strings.ToUpper(strings.TrimSpace(code)))
	if !found || login.approver.Load() != nil {
		return nil, errNoLogin
	}
	return login, nil
}

// Asker describes the login with a code, for the person who is to answer it.
func (s *Service) Asker(who model.Actor, code string) (Asker, error) {
	login, err := s.unanswered(who, code)
	if err != nil {
		return Asker{}, err
	}
	return login.Asker, nil
}

// AnswerLogin lets the program that shows a code act as who, or turns it away.
func (s *Service) AnswerLogin(who model.Actor, code string, approve bool) error {
	login, err := s.unanswered(who, code)
	if err != nil {
		return err
	}
	if !approve {
		s.logins.Remove(login.Code)
	} else if !login.approver.CompareAndSwap(nil, &who) {
		return errNoLogin
	}
	return nil
}

// ClaimLogin makes the token of an approved login, once. Until then it returns the zero Token.
func (s *Service) ClaimLogin(ctx context.Context, claim wire.LoginClaim) (wire.Token, error) {
	login, found := s.logins.Peek(claim.Code)
	if !found || login.secretHash != hashSecret(claim.Secret) {
		return wire.Token{}, errNoLogin
	}
	approver := login.approver.Load()
	if approver == nil {
		return wire.Token{}, nil
	}
	// An approval does not outlast the session that gave it.
	if _, err := s.db.Read(ctx).Token(approver.TokenID); !s.logins.Remove(claim.Code) || err != nil {
		return wire.Token{}, errNoLogin
	}
	return s.CreateToken(ctx, *approver, wire.NewToken{Name: login.Name})
}
