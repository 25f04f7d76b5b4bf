package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func roleCommand() *cobra.Command {
	return group(&cobra.Command{Use: "role", Aliases: []string{"roles"}, Short: "List roles, and manage custom ones"},
		roleListCommand(), rolePermissionsCommand(), roleSetCommand(), roleDeleteCommand())
}

func roleListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the roles", Args: cobra.NoArgs, Example: "  yurt role list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Role, error) {
		return s.api.Roles(ctx)
	}, table("There are no roles.", []string{"NAME", "USERS", "PERMISSIONS"}, func(role wire.Role) console.Row {
		return console.Row{role.Name, role.Users, join(role.Permissions)}
	}))
}

func rolePermissionsCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "permissions", Short: "List the permissions that a role can have", Args: cobra.NoArgs, Example: "  yurt role permissions",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Permission, error) {
		return s.api.Permissions(ctx)
	}, table("There are no permissions.", []string{"NAME", "LETS SOMEONE"}, func(permission wire.Permission) console.Row {
		return console.Row{permission.Name, permission.Means}
	}))
}

func roleSetCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "set ROLE [PERMISSION...]", Short: "Make a custom role, or replace its permissions", Args: cobra.MinimumNArgs(1),
		Example: "  yurt role set support spaces.manage spaces.enter",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.SetRole(ctx, args[0], args[1:]...), "Role %s has %s", args[0], cmp.Or(join(args[1:]), "no permissions"))
	})
}

func roleDeleteCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "delete ROLE", Aliases: []string{"rm"}, Short: "Delete a custom role that nobody has", Args: cobra.ExactArgs(1), Example: "  yurt role delete support",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.DeleteRole(ctx, args[0]), "Deleted role %s", args[0])
	})
}
