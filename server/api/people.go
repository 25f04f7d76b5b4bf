package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// AccountRef is the user in an operation's path.
type AccountRef struct {
	User string `path:"user" maxLength:"254" doc:"A name or an e-mail address."`
}

func (s server) peopleRoutes() {
	list(s, "GET /users", "List users", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.User, error) {
		return s.Accounts.Users(ctx, who)
	})
	value(s, "POST /users", "Create a user", func(ctx context.Context, who model.Actor, in *body[wire.NewUser]) (wire.User, error) {
		return s.Accounts.CreateUser(ctx, who, in.Body)
	}, created)
	value(s, "POST /invitations", "Invite a user", func(ctx context.Context, who model.Actor, in *body[wire.Invitation]) (wire.SignInLink, error) {
		return s.Accounts.Invite(ctx, who, in.Body, s.URL)
	}, created)
	value(s, "GET /users/{user}", "Get a user", func(ctx context.Context, who model.Actor, in *AccountRef) (wire.User, error) {
		return s.Accounts.User(ctx, who, in.User)
	})
	value(s, "PATCH /users/{user}", "Edit, suspend or reinstate a user", func(ctx context.Context, who model.Actor, in *struct {
		AccountRef
		Body wire.UserEdit
	},
	) (wire.User, error) {
		return s.Accounts.EditUser(ctx, who, in.User, in.Body)
	})
	action(s, "DELETE /users/{user}", "Delete a user", func(ctx context.Context, who model.Actor, in *AccountRef) error {
		return s.Accounts.DeleteUser(ctx, who, in.User)
	})
	value(s, "POST /users/{user}/reset", "Reset a user's password", func(ctx context.Context, who model.Actor, in *AccountRef) (wire.SignInLink, error) {
		return s.Accounts.ResetPassword(ctx, who, in.User, s.URL)
	})
}
