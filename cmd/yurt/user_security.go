package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func sessionsCommand() *cobra.Command {
	list := gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the browsers that are signed in as you", Args: cobra.NoArgs,
		Example: "  yurt user sessions list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Session, error) {
		return s.api.Sessions(ctx)
	}, table("No browser is signed in as you.", []string{"ID", "SIGNED IN", "LAST USED", "FROM", "BROWSER"}, func(one wire.Session) console.Row {
		return console.Row{one.ID, one.CreatedAt, one.LastUsedAt, one.Address, one.Browser}
	}))
	revoke := does(&cobra.Command{
		Use: "revoke ID", Short: "Sign a browser out", Args: cobra.ExactArgs(1),
		Example:           "  yurt user sessions revoke 7kq2m4xw5ab3cd6e",
		ValidArgsFunction: byPosition(fromServer((*client.Client).Sessions, func(one wire.Session) string { return one.ID + "\t" + one.Address })),
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.RevokeSession(ctx, args[0]), "Signed out %s", args[0])
	})
	return group(&cobra.Command{Use: "sessions", Short: "See and end your own sign-ins"}, list, revoke)
}

func totpCommand() *cobra.Command {
	begin := gives(&cobra.Command{
		Use: "begin", Short: "Print a new key for your authenticator app", Args: cobra.NoArgs,
		Example: "  yurt user totp begin",
	}, func(ctx context.Context, s *session, _ []string) (wire.TOTPKey, error) {
		return s.api.BeginTOTP(ctx)
	}, func(c *console.Console, key wire.TOTPKey) {
		c.Printf("%s", key.Secret)
		c.Notef("Type this key into the app, then run `yurt user totp confirm CODE`.")
	})
	confirm := gives(&cobra.Command{
		Use: "confirm CODE", Short: "Turn one-time codes on, and print your recovery codes", Args: cobra.ExactArgs(1),
		Long:    "Turn one-time codes on, and print your recovery codes. It asks for your password, if you have one,\nor without a terminal reads it from standard input.",
		Example: "  yurt user totp confirm 492039",
	}, confirmTOTP, func(c *console.Console, recovery wire.RecoveryCodes) {
		c.Printf("%s", strings.Join(recovery.Codes, "\n"))
		c.Notef("Save these recovery codes now. Each stands in for the app once.")
	})
	disable := does(&cobra.Command{
		Use: "disable CODE", Short: "Turn one-time codes off, given one or a recovery code", Args: cobra.ExactArgs(1),
		Example: "  yurt user totp disable 492039",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.DisableTOTP(ctx, args[0]), "One-time codes are off")
	})
	return group(&cobra.Command{Use: "totp", Short: "Turn your own one-time codes on or off"}, begin, confirm, disable)
}

func confirmTOTP(ctx context.Context, s *session, args []string) (wire.RecoveryCodes, error) {
	request := wire.TOTPConfirmation{Code: args[0]}
	me, err := s.api.Me(ctx)
	if err == nil && me.HasPassword {
		request.Password, err = s.Secret("Current password: ")
	}
	if err != nil {
		return wire.RecoveryCodes{}, err
	}
	return s.api.ConfirmTOTP(ctx, request)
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
