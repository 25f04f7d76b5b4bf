package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func tokenCommand() *cobra.Command {
	return group(&cobra.Command{Use: "token", Short: "Manage API tokens"}, tokenCreateCommand(), tokenListCommand(), tokenRevokeCommand())
}

func tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a token and print it, this once", Args: cobra.ExactArgs(1),
		Example: "  yurt token create ci",
	}
	user := cmd.Flags().String("user", "", "for admins: whose token it is")
	completeFlag(cmd, "user", userNames)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Token, error) {
		return s.api.CreateToken(ctx, wire.NewToken{Name: args[0], User: *user})
	}, func(c *console.Console, token wire.Token) { c.Printf("%s", token.Secret) })
}

func tokenListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List your tokens", Args: cobra.NoArgs,
		Example: "  yurt token list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Token, error) {
		return s.api.Tokens(ctx)
	}, table("You have no tokens.", []string{"ID", "NAME", "CREATED"}, func(token wire.Token) console.Row {
		return console.Row{token.ID, token.Name, token.CreatedAt}
	}))
}

func tokenRevokeCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "revoke NAME|ID", Short: "End a token, and the connections that use it", Args: cobra.ExactArgs(1),
		Example:           "  yurt token revoke ci",
		ValidArgsFunction: byPosition(fromServer((*client.Client).Tokens, func(t wire.Token) string { return t.ID + "\t" + t.Name })),
	}, func(ctx context.Context, s *session, args []string) error {
		tokens, err := s.api.Tokens(ctx)
		if err != nil {
			return err
		}
		tokens = slices.DeleteFunc(tokens, func(token wire.Token) bool { return token.ID != args[0] && token.Name != args[0] })
		if len(tokens) != 1 {
			return fmt.Errorf("you have %d tokens named %q; give an ID from `yurt token list`", len(tokens), args[0])
		}
		return s.donef(s.api.RevokeToken(ctx, tokens[0].ID), "Revoked %s", tokens[0].Name)
	})
}
