package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func globalCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "global", Short: "Manage the values that templates read as global.NAME"}
	template := cmd.PersistentFlags().StringP("template", "t", "", "those of one template, which win over those for all")
	completeFlag(cmd, "template", templateNames)

	set := does(&cobra.Command{
		Use: "set NAME VALUE", Short: "Set a global", Args: cobra.ExactArgs(2),
		Example: "  yurt global set registry registry.example.com",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.SetGlobal(ctx, *template, args[0], args[1]), "Set global.%s", args[0])
	})
	list := gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the globals", Args: cobra.NoArgs,
		Example: "  yurt global list --template go",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Global, error) {
		return s.api.Globals(ctx, *template)
	}, table("There are no globals.", []string{"NAME", "VALUE"}, func(global wire.Global) console.Row {
		return console.Row{global.Name, global.Value}
	}))
	remove := does(&cobra.Command{
		Use: "delete NAME", Aliases: []string{"rm"}, Short: "Delete a global", Args: cobra.ExactArgs(1),
		Example: "  yurt global delete registry",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.DeleteGlobal(ctx, *template, args[0]), "Deleted global.%s", args[0])
	})
	return group(cmd, set, list, remove)
}

func secretCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "secret", Short: "Manage the secrets that templates read as secret.NAME"}
	global := cmd.PersistentFlags().Bool("global", false, "for admins: the installation's secrets, rather than your own")

	set := does(&cobra.Command{
		Use: "set NAME", Short: "Store a secret", Args: cobra.ExactArgs(1),
		Long: `Store a secret. Its value comes from a hidden prompt, or from standard input without
one final line end. It can be replaced, but never read back.`,
		Example: `  yurt secret set github_token
  yurt secret set ceph_key --global < ceph.key`,
	}, func(ctx context.Context, s *session, args []string) error {
		value, err := s.Secret("Value of " + args[0] + ": ")
		if err != nil {
			return err
		}
		if value == "" {
			return wire.FieldErrors{"value": "is empty, so nothing was changed"}
		}
		return s.donef(s.api.SetSecret(ctx, *global, args[0], value), "Set secret.%s", args[0])
	})
	list := gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the names of secrets", Args: cobra.NoArgs,
		Example: "  yurt secret list --global",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Secret, error) {
		return s.api.Secrets(ctx, *global)
	}, table("There are no secrets.", []string{"NAME", "UPDATED"}, func(secret wire.Secret) console.Row {
		return console.Row{secret.Name, secret.UpdatedAt}
	}))
	remove := does(&cobra.Command{
		Use: "delete NAME", Aliases: []string{"rm"}, Short: "Delete a secret", Args: cobra.ExactArgs(1),
		Example: "  yurt secret delete github_token",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.DeleteSecret(ctx, *global, args[0]), "Deleted secret.%s", args[0])
	})
	return group(cmd, set, list, remove)
}
