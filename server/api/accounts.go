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

func (s server) accountRoutes() {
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
	list(s, "GET /users", "List users", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.User, error) {
		return s.Accounts.Users(ctx, who)
	})
	value(s, "POST /users", "Create a user", func(ctx context.Context, who model.Actor, in *body[wire.NewUser]) (wire.User, error) {
		return s.Accounts.CreateUser(ctx, who, in.Body)
	}, created)
	list(s, "GET /tokens", "List the caller's tokens", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Token, error) {
		return s.Accounts.Tokens(ctx, who)
	})
	value(s, "POST /tokens", "Create a token", func(ctx context.Context, who model.Actor, in *body[wire.NewToken]) (wire.Token, error) {
		return s.Accounts.CreateToken(ctx, who, in.Body)
	}, created)
	action(s, "DELETE /tokens/{id}", "Revoke a token", func(ctx context.Context, who model.Actor, in *IDRef) error {
		return s.Accounts.Revoke(ctx, who, in.ID)
	})
}
