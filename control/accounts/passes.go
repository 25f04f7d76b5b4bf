package accounts

import (
	"context"
	"errors"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

var errNoPass = model.Errorf(model.ErrSignedOut, "the credential for this app is unknown, used or expired; open the app again")

// NewTicket returns a secret that can travel in a URL to an app's origin, where UseTicket
// trades it for a pass. The caller has checked that who may open the app.
func (s *Service) NewTicket(ctx context.Context, who model.Actor, app string) (string, error) {
	if err := access.SignedIn(who); err != nil {
		return "", err
	}
	ticket := newCredential(&model.User{ID: who.UserID}, model.AppTicket, app)
	ticket.ParentID = &who.TokenID
	return ticket.Secret, s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.AddToken(&ticket.Token) })
}

// UseTicket spends a ticket on a pass, which opens the same app alone and ends with the session behind it.
func (s *Service) UseTicket(ctx context.Context, secret, app string) (pass Credential, err error) {
	ticket, who, err := s.findForApp(ctx, model.AppTicket, secret, app)
	if err != nil {
		return pass, err
	}
	pass = newCredential(ticket.User, model.AppPass, app)
	pass.ParentID = ticket.ParentID
	err = s.db.Change(ctx, who, func(tx *model.Tx) error {
		if err := tx.RemoveToken(who.UserID, ticket.ID); err != nil {
			return err
		}
		return tx.AddToken(&pass.Token)
	})
	if errors.Is(err, model.ErrNotFound) {
		err = errNoPass
	}
	return pass, err
}

// PassHolder returns the actor whom a pass stands for, at its own app only.
func (s *Service) PassHolder(ctx context.Context, secret, app string) (model.Actor, error) {
	_, who, err := s.findForApp(ctx, model.AppPass, secret, app)
	return who, err
}

func (s *Service) findForApp(ctx context.Context, kind model.TokenKind, secret, app string) (*model.Token, model.Actor, error) {
	token, err := s.db.Read(ctx).TokenByHash(kind, hashSecret(secret))
	var session *model.Token
	if err == nil {
		session, err = s.db.Read(ctx).Token(*token.ParentID)
	}
	if errors.Is(err, model.ErrNotFound) || err == nil && token.Name != app {
		err = errNoPass
	}
	if err != nil {
		return nil, model.Actor{}, err
	}
	who, err := actorOf(s.db.Read(ctx), session)
	return token, who, err
}
