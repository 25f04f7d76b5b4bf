package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/control/access"
)

func userCommand() *cobra.Command {
	return group(&cobra.Command{Use: "user", Short: "Manage accounts"},
		userCreateCommand(), userInviteCommand(), userListCommand(), userEditCommand(), userResetCommand(),
		suspensionCommand("suspend", "Stop a user's spaces and end their access, keeping their data", "Suspended", true),
		suspensionCommand("reinstate", "Let a suspended user back in", "Reinstated", false),
		userDeleteCommand(), sessionsCommand(), totpCommand())
}

func accountFlags(cmd *cobra.Command, email, role *string, defaultRole string) {
	cmd.Flags().StringVar(email, "email", "", "the e-mail address")
	cmd.Flags().StringVar(role, "role", defaultRole, "member, author, auditor, admin or a custom role")
	completeFlag(cmd, "role", choices(access.BuiltIn...))
}

// onUser declares a command whose one argument is a user's name.
func onUser(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(userNames),
		Example: "  yurt user " + verb + " ana",
	}
}

func userCreateCommand() *cobra.Command {
	var request wire.NewUser
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Add an account", Args: cobra.ExactArgs(1),
		Example: "  yurt user create ana --email ana@example.com --password-stdin < password.txt\n  yurt user create ci --service",
	}
	accountFlags(cmd, &request.Email, &request.Role, "member")
	cmd.Flags().BoolVar(&request.Service, "service", false, "make a service account, which has only API tokens")
	fromStdin := cmd.Flags().Bool("password-stdin", false, "read the password from standard input")
	cmd.MarkFlagsMutuallyExclusive("service", "password-stdin")
	maxSpaces := cmd.Flags().Uint16("max-spaces", 0, "how many spaces the user may have")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (user wire.User, err error) {
		if request.Username = args[0]; !request.Service {
			if !*fromStdin && !s.Interactive() {
				return user, errors.New("there is no terminal to ask for a password on; pipe one to --password-stdin, or use `yurt user invite`")
			}
			if request.Password, err = newPassword(s.Console); err != nil {
				return user, err
			}
		}
		if user, err = s.api.CreateUser(ctx, request); err != nil || !cmd.Flags().Changed("max-spaces") {
			return user, err
		}
		if err := s.api.SetQuota(ctx, wire.UserQuota, user.Username, wire.QuotaLimits{Spaces: new(int(*maxSpaces))}); err != nil {
			return user, fmt.Errorf("%s was created, but without a limit on spaces: %w", user.Username, err)
		}
		return user, nil
	}, func(c *console.Console, user wire.User) { c.Printf("Created the %s %s", user.Role, user.Username) })
}

func userInviteCommand() *cobra.Command {
	var invitation wire.Invitation
	cmd := &cobra.Command{
		Use: "invite NAME", Short: "Add an account, and print the link by which its owner chooses a password", Args: cobra.ExactArgs(1),
		Example: "  yurt user invite ana --email ana@example.com",
	}
	accountFlags(cmd, &invitation.Email, &invitation.Role, "member")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.SignInLink, error) {
		invitation.Username = args[0]
		return s.api.Invite(ctx, invitation)
	}, showSignInLink)
}

func showSignInLink(c *console.Console, link wire.SignInLink) {
	c.Printf("%s", link.URL)
	c.Notef("Send this link to %s. It works once, until %s.", link.Username, link.ExpiresAt.Local().Format("2 Jan 15:04 MST"))
}

func userListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the accounts", Args: cobra.NoArgs,
		Example: "  yurt user list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.User, error) {
		return s.api.Users(ctx)
	}, table("There are no accounts.", []string{"NAME", "E-MAIL", "ROLE", "CREATED", "NOTES"}, func(user wire.User) console.Row {
		notes := when(user.Suspended, "suspended ") + when(user.Service, "service") + when(user.HasTOTP, "totp")
		return console.Row{user.Username, user.Email, user.Role, user.CreatedAt, notes}
	}))
}

func userEditCommand() *cobra.Command {
	var email, role string
	cmd := onUser("edit", "Change a user's e-mail address or role")
	cmd.Example += " --role admin"
	accountFlags(cmd, &email, &role, "")
	cmd.MarkFlagsOneRequired("email", "role")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.User, error) {
		var edit wire.UserEdit
		if cmd.Flags().Changed("email") {
			edit.Email = &email
		}
		if cmd.Flags().Changed("role") {
			edit.Role = &role
		}
		return s.api.EditUser(ctx, args[0], edit)
	}, func(c *console.Console, user wire.User) { c.Printf("Saved the %s %s", user.Role, user.Username) })
}

func userResetCommand() *cobra.Command {
	cmd := onUser("reset", "End a user's password and sign-ins, and print a link by which they choose another")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.SignInLink, error) {
		return s.api.ResetPassword(ctx, args[0])
	}, showSignInLink)
}

func suspensionCommand(verb, short, done string, suspended bool) *cobra.Command {
	return does(onUser(verb, short), func(ctx context.Context, s *session, args []string) error {
		user, err := s.api.EditUser(ctx, args[0], wire.UserEdit{Suspended: &suspended})
		return s.donef(err, "%s %s", done, user.Username)
	})
}

func userDeleteCommand() *cobra.Command {
	cmd := onUser("delete", "Remove an account that owns no space or volume")
	yes := yesFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		if err := s.Confirm(*yes, fmt.Sprintf("this erases the account %q, with its tokens and secrets", args[0])); err != nil {
			return err
		}
		return s.donef(s.api.DeleteUser(ctx, args[0]), "Deleted %s", args[0])
	})
}
