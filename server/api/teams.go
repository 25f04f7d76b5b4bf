package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// GroupRef names a group.
type GroupRef struct {
	Group string `path:"group" maxLength:"200"`
}

// RoleRef names a role.
type RoleRef struct {
	Role string `path:"role" maxLength:"100"`
}

type memberRef struct {
	GroupRef
	User string `path:"user" maxLength:"254"`
}

func (s server) teamRoutes() {
	list(s, "GET /groups", "List groups", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Group, error) {
		return s.Teams.Groups(ctx, who)
	})
	action(s, "PUT /groups/{group}", "Create a group", func(ctx context.Context, who model.Actor, in *GroupRef) error {
		return s.Teams.CreateGroup(ctx, who, in.Group)
	})
	action(s, "DELETE /groups/{group}", "Delete a group", func(ctx context.Context, who model.Actor, in *GroupRef) error {
		return s.Teams.DeleteGroup(ctx, who, in.Group)
	})
	action(s, "PUT /groups/{group}/members/{user}", "Add a user to a group", func(ctx context.Context, who model.Actor, in *memberRef) error {
		return s.Teams.AddMember(ctx, who, in.Group, in.User)
	})
	action(s, "DELETE /groups/{group}/members/{user}", "Remove a user from a group", func(ctx context.Context, who model.Actor, in *memberRef) error {
		return s.Teams.RemoveMember(ctx, who, in.Group, in.User)
	})
	value(s, "PUT /templates/{template}/groups", "Say which groups see a template", func(ctx context.Context, who model.Actor, in *templateBody[wire.OnlyFor]) (wire.Template, error) {
		return s.Catalog.Restrict(ctx, who, in.Template, in.Body)
	})
	value(s, "PUT /volumes/{volume}/groups", "Say which groups see a shared volume", func(ctx context.Context, who model.Actor, in *struct {
		VolumeRef
		Body wire.OnlyFor
	},
	) (wire.Volume, error) {
		return s.Volumes.Restrict(ctx, who, in.Volume, in.Body)
	})
	s.roleRoutes()
}

func (s server) roleRoutes() {
	list(s, "GET /permissions", "List permissions", func(context.Context, model.Actor, *struct{}) ([]wire.Permission, error) {
		return access.Permissions(), nil
	})
	list(s, "GET /roles", "List roles", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Role, error) {
		return s.Teams.Roles(ctx, who)
	})
	action(s, "PUT /roles/{role}", "Create or replace a custom role", func(ctx context.Context, who model.Actor, in *struct {
		RoleRef
		Body wire.RoleEdit
	},
	) error {
		return s.Teams.SetRole(ctx, who, in.Role, in.Body)
	})
	action(s, "DELETE /roles/{role}", "Delete a custom role", func(ctx context.Context, who model.Actor, in *RoleRef) error {
		return s.Teams.DeleteRole(ctx, who, in.Role)
	})
}
