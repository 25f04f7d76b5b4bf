package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// IDRef is the ID in an operation's path.
type IDRef struct {
	ID string `path:"id" maxLength:"100"`
}

// TokenOwner says whose tokens an operation is about.
type TokenOwner struct {
	User string `query:"user" maxLength:"254" doc:"For those who manage users. Default: the caller."`
}

func (s server) accountRoutes() {
	s.signInRoutes()
	s.tokenRoutes()
	value(s, "GET /me", "Get the caller's account", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.User, error) {
		return s.Accounts.Me(ctx, who)
	})
	action(s, "PUT /me/password", "Set the caller's password", func(ctx context.Context, who model.Actor, in *body[wire.NewPassword]) error {
		return s.Accounts.SetPassword(ctx, who, in.Body)
	})
	value(s, "GET /me/profile", "Get the caller's profile", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.Profile, error) {
		return s.Profiles.Get(ctx, who)
	})
	value(s, "PUT /me/profile", "Set the caller's preferences", func(ctx context.Context, who model.Actor, in *body[wire.Preferences]) (wire.Profile, error) {
		return s.Profiles.Set(ctx, who, in.Body)
	})
	value(s, "POST /me/profile/git-key", "Replace the caller's key for git", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.Profile, error) {
		return s.Profiles.ReplaceGitKey(ctx, who)
	})
}

func (s server) signInRoutes() {
	list(s, "GET /me/sessions", "List the caller's sign-ins", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Session, error) {
		return s.Accounts.Sessions(ctx, who)
	})
	action(s, "DELETE /me/sessions/{id}", "End one of the caller's sign-ins", func(ctx context.Context, who model.Actor, in *IDRef) error {
		return s.Accounts.Revoke(ctx, who, "", in.ID)
	})
	value(s, "POST /me/totp", "Begin to set up one-time codes", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.TOTPKey, error) {
		return s.TOTP().Begin(ctx, who)
	})
	value(s, "POST /me/totp/confirm", "Turn on one-time codes", func(ctx context.Context, who model.Actor, in *body[wire.TOTPConfirmation]) (wire.RecoveryCodes, error) {
		return s.TOTP().Confirm(ctx, who, in.Body)
	})
	action(s, "POST /me/totp/disable", "Turn off one-time codes", func(ctx context.Context, who model.Actor, in *body[wire.Code]) error {
		return s.TOTP().Disable(ctx, who, in.Body.Code)
	})
}

func (s server) tokenRoutes() {
	list(s, "GET /tokens", "List tokens", func(ctx context.Context, who model.Actor, in *TokenOwner) ([]wire.Token, error) {
		return s.Accounts.Tokens(ctx, who, in.User)
	})
	value(s, "POST /tokens", "Create a token", func(ctx context.Context, who model.Actor, in *body[wire.NewToken]) (wire.Token, error) {
		return s.Accounts.CreateToken(ctx, who, in.Body)
	}, created)
	action(s, "DELETE /tokens/{id}", "Revoke a token", func(ctx context.Context, who model.Actor, in *struct {
		IDRef
		TokenOwner
	},
	) error {
		return s.Accounts.Revoke(ctx, who, in.User, in.ID)
	})
}
