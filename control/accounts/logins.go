package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

const (
	// LoginPath is the dashboard's page where a login is approved. Its query holds the code.
	LoginPath = "/account/login"

	loginLifetime    = 10 * time.Minute
	loginsPerAddress = 30
)

var errNoLogin = model.Errorf(model.ErrNotFound, "this sign-in was refused, has expired or is already done; run `yurt login` again")

// Asker is the program that waits for a login, as far as the server can tell.
type Asker struct{ Code, Name, Address string }

// BeginLogin starts to sign in a program at a network address. It grants nothing until someone approves.
func (s *Service) BeginLogin(ctx context.Context, request wire.NewLogin, address, serverURL string) (wire.Login, error) {
	name, err := tokenName(request.Name)
	if err != nil {
		return wire.Login{}, err
	}
	if !s.attempts.allowLogin(address) {
		return wire.Login{}, model.Errorf(model.ErrTooMany, "too many sign-ins were begun from this address; wait a minute and try again")
	}
	code, secret := rand.Text()[:4]+"-"+rand.Text()[:4], rand.Text()
	err = s.db.Change(ctx, model.Observer, func(tx *model.Tx) error {
		return tx.AddLogin(&model.PendingLogin{
			Code: code, Name: name, Address: address, SecretHash: hashSecret(secret), ExpiresAt: model.Now().Add(loginLifetime),
		})
	})
	return wire.Login{Code: code, Secret: secret, URL: serverURL + LoginPath + "?code=" + code}, err
}

func (a *attempts) allowLogin(address string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.take(guesser{address, "login"}, loginsPerAddress) // guesserOf makes no such name
}

func unanswered(q model.Queries, who model.Actor, code string) (*model.PendingLogin, error) {
	if err := access.Account(who); err != nil {
		return nil, err
	}
	login, err := q.Login(strings.ToUpper(strings.TrimSpace(code)))
	if errors.Is(err, model.ErrNotFound) || err == nil && login.ApproverID != nil {
		return nil, errNoLogin
	}
	return login, err
}

// Asker describes the login with a code, for the person who is to answer it.
func (s *Service) Asker(ctx context.Context, who model.Actor, code string) (Asker, error) {
	login, err := unanswered(s.db.Read(ctx), who, code)
	if err != nil {
		return Asker{}, err
	}
	return Asker{login.Code, login.Name, login.Address}, nil
}

// AnswerLogin lets the program that shows a code act as who, or turns it away.
func (s *Service) AnswerLogin(ctx context.Context, who model.Actor, code string, approve bool) error {
	return s.db.Change(ctx, who, func(tx *model.Tx) error {
		login, err := unanswered(tx.Queries, who, code)
		if err != nil {
			return err
		}
		if !approve {
			return tx.RemoveLogin(login)
		}
		return tx.ApproveLogin(login, who.TokenID)
	})
}

// ClaimLogin makes the token of an approved login, once. Until then it returns the zero Token.
func (s *Service) ClaimLogin(ctx context.Context, claim wire.LoginClaim) (wire.Token, error) {
	login, err := s.db.Read(ctx).Login(claim.Code)
	if err == nil && login.SecretHash != hashSecret(claim.Secret) {
		err = errNoLogin
	}
	if err == nil && login.ApproverID == nil {
		return wire.Token{}, nil
	}
	var approver model.Actor
	if err == nil {
		approver, err = s.redeem(ctx, login)
	}
	if errors.Is(err, model.ErrNotFound) {
		err = errNoLogin
	}
	if err != nil {
		return wire.Token{}, err
	}
	return s.CreateToken(ctx, approver, wire.NewToken{Name: login.Name})
}

// redeem ends a login and returns who approved it. An approval does not outlast the session that gave it.
func (s *Service) redeem(ctx context.Context, login *model.PendingLogin) (approver model.Actor, err error) {
	err = s.db.Change(ctx, model.Observer, func(tx *model.Tx) error {
		session, err := tx.Token(*login.ApproverID)
		if err != nil {
			return err
		}
		if approver, err = actorOf(tx.Queries, session); err != nil {
			return err
		}
		return tx.RemoveLogin(login)
	})
	approver.Address = login.Address
	return approver, err
}
