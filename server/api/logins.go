package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// forStrangers registers operations without the middleware that requires a token.
type forStrangers struct{ huma.API }

func (forStrangers) Middlewares() huma.Middlewares { return nil }

func needsNoToken(op *huma.Operation) { op.Security = []map[string][]string{{}} }

func (s server) loginRoutes() {
	s.API = forStrangers{s.API}
	value(s, "POST /logins", "Begin a sign-in through the browser", func(ctx context.Context, who model.Actor, in *body[wire.NewLogin]) (wire.Login, error) {
		return s.Accounts.BeginLogin(ctx, in.Body, who.Address, s.URL)
	}, created, needsNoToken)
	value(s, "POST /logins/claim", "Collect the token of an approved sign-in", func(ctx context.Context, _ model.Actor, in *body[wire.LoginClaim]) (wire.Token, error) {
		return s.Accounts.ClaimLogin(ctx, in.Body)
	}, needsNoToken)
}
