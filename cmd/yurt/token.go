package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/control/access"
)

func tokenCommand() *cobra.Command {
	return group(&cobra.Command{Use: "token", Short: "Manage API tokens"}, tokenCreateCommand(), tokenListCommand(), tokenRevokeCommand())
}

func tokenOwnerFlag(cmd *cobra.Command) *string {
	user := cmd.Flags().String("user", "", "for those who manage users: whose tokens")
	completeFlag(cmd, "user", userNames)
	return user
}

func tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a token and print it, this once", Args: cobra.ExactArgs(1),
		Example: "  yurt token create ci --scope spaces,connect --expires-in 30d",
	}
	user := tokenOwnerFlag(cmd)
	scopes := cmd.Flags().StringSlice("scope", nil, "limit it to some of "+join(access.Scopes))
	completeFlag(cmd, "scope", choices(access.Scopes...))
	lifetime := cmd.Flags().String("expires-in", "", "how long it lasts, such as 12h or 30d (default: until it is revoked)")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Token, error) {
		return s.api.CreateToken(ctx, wire.NewToken{Name: args[0], User: *user, Scopes: *scopes, ExpiresIn: *lifetime})
	}, func(c *console.Console, token wire.Token) { c.Printf("%s", token.Secret) })
}

func tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List your tokens", Args: cobra.NoArgs,
		Example: "  yurt token list",
	}
	user := tokenOwnerFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, _ []string) ([]wire.Token, error) {
		return s.api.TokensOf(ctx, *user)
	}, table("There are no tokens.", []string{"ID", "NAME", "SCOPES", "CREATED", "LAST USED", "EXPIRES"}, func(token wire.Token) console.Row {
		return console.Row{token.ID, token.Name, cmp.Or(join(token.Scopes), "all"), token.CreatedAt, orNever(token.LastUsedAt), orNever(token.ExpiresAt)}
	}))
}

func orNever(at *time.Time) any {
	if at == nil {
		return "never"
	}
	return *at
}

func tokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke NAME|ID", Short: "End a token, and the connections that use it", Args: cobra.ExactArgs(1),
		Example:           "  yurt token revoke ci",
		ValidArgsFunction: byPosition(fromServer((*client.Client).Tokens, func(t wire.Token) string { return t.ID + "\t" + t.Name })),
	}
	user := tokenOwnerFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		tokens, err := s.api.TokensOf(ctx, *user)
		if err != nil {
			return err
		}
		tokens = slices.DeleteFunc(tokens, func(token wire.Token) bool { return token.ID != args[0] && token.Name != args[0] })
		if len(tokens) != 1 {
			return fmt.Errorf("there are %d tokens named %q; give an ID from `yurt token list`", len(tokens), args[0])
		}
		return s.donef(s.api.RevokeTokenOf(ctx, *user, tokens[0].ID), "Revoked %s", tokens[0].Name)
	})
}
