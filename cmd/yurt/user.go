package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func userCommand() *cobra.Command {
	return group(&cobra.Command{Use: "user", Short: "Manage accounts"}, userCreateCommand(), userListCommand())
}

func userCreateCommand() *cobra.Command {
	var request wire.NewUser
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Add an account", Args: cobra.ExactArgs(1),
		Example: "  yurt user create ana --email ana@example.com --password-stdin < password.txt",
	}
	cmd.Flags().StringVar(&request.Email, "email", "", "the e-mail address")
	cmd.Flags().StringVar(&request.Role, "role", "member", "member or admin")
	completeFlag(cmd, "role", choices("member", "admin"))
	fromStdin := cmd.Flags().Bool("password-stdin", false, "read the password from standard input")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (_ wire.User, err error) {
		if !*fromStdin && !s.Interactive() {
			return wire.User{}, errors.New("there is no terminal to ask for a password on; pipe one to --password-stdin")
		}
		request.Username = args[0]
		if request.Password, err = newPassword(s.Console); err != nil {
			return wire.User{}, err
		}
		return s.api.CreateUser(ctx, request)
	}, func(c *console.Console, user wire.User) { c.Printf("Created the %s %s", user.Role, user.Username) })
}

func userListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the accounts", Args: cobra.NoArgs,
		Example: "  yurt user list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.User, error) {
		return s.api.Users(ctx)
	}, table("There are no accounts.", []string{"NAME", "E-MAIL", "ROLE", "CREATED"}, func(user wire.User) console.Row {
		return console.Row{user.Username, user.Email, user.Role, user.CreatedAt}
	}))
}

func passwordCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "password", Short: "Change your password", Args: cobra.NoArgs,
		Long: `Change your password. Without a terminal, standard input holds the current password,
if you have one, and then the new one, each on a line.`,
		Example: "  yurt password",
	}, func(ctx context.Context, s *session, _ []string) error {
		me, err := s.api.Me(ctx)
		if err != nil {
			return err
		}
		request, err := readPasswords(s.Console, me.HasPassword)
		if err != nil {
			return err
		}
		return s.donef(s.api.SetPassword(ctx, request), "Changed the password of %s", me.Username)
	})
}

func readPasswords(c *console.Console, hasOne bool) (request wire.NewPassword, err error) {
	if hasOne {
		if request.Current, err = c.Secret("Current password: "); err != nil {
			return request, err
		}
	}
	if _, prompted := console.Terminal(c.In); prompted || !hasOne {
		request.New, err = newPassword(c)
		return request, err
	}
	lines := strings.Split(strings.ReplaceAll(request.Current, "\r\n", "\n"), "\n")
	if len(lines) != 2 {
		return request, errors.New("standard input must hold two lines: the current password and the new one")
	}
	return wire.NewPassword{Current: lines[0], New: lines[1]}, nil
}

func newPassword(c *console.Console) (string, error) {
	password, err := c.Secret("New password: ")
	if err != nil || !c.Interactive() {
		return password, err
	}
	again, err := c.Secret("Once more: ")
	if err == nil && again != password {
		err = errors.New("the two passwords differ; nothing was changed")
	}
	return password, err
}
