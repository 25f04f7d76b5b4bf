package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

// guestKindFlag adds --group, and returns what the guest's name then names.
func guestKindFlag(cmd *cobra.Command) func() wire.GuestKind {
	isGroup := cmd.Flags().Bool("group", false, "GUEST is a group rather than a user")
	return func() wire.GuestKind {
		if *isGroup {
			return wire.GroupGuest
		}
		return wire.UserGuest
	}
}

func shareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "share NAME GUEST", Short: "Let a user or a group into a space", Args: cobra.ExactArgs(2), ValidArgsFunction: byPosition(spaceNames),
		Long: "Let a user or a group into a space. They reach it as NAME@OWNER, and can never delete or share it.\n" + wire.GuestWarning,
		Example: `  yurt share api ben
  yurt share api platform --group --manage`,
	}
	kind := guestKindFlag(cmd)
	manage := cmd.Flags().Bool("manage", false, "they may also start, stop, update and edit it")
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		guest := wire.Guest{Kind: kind(), Name: args[1], Level: wire.ToUse}
		if *manage {
			guest.Level = wire.ToManage
		}
		if err := s.api.ShareSpace(ctx, args[0], guest); err != nil {
			return err
		}
		s.Notef("%s", wire.GuestWarning)
		return s.donef(nil, "%s may %s %s", guest.Name, guest.Level, args[0])
	})
}

func unshareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "unshare NAME GUEST", Short: "Stop sharing a space, and close the guest's connections", Args: cobra.ExactArgs(2),
		Example: "  yurt unshare api ben", ValidArgsFunction: byPosition(spaceNames),
	}
	kind := guestKindFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.UnshareSpace(ctx, args[0], kind(), args[1]),
			"%s is no longer shared with %s. `yurt restart %[1]s` ends any programs that they left running", args[0], args[1])
	})
}

func guestsCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "guests NAME", Short: "List those with whom a space is shared", Args: cobra.ExactArgs(1),
		Example: "  yurt guests api", ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) ([]wire.Guest, error) {
		return s.api.Guests(ctx, args[0])
	}, table("It is shared with nobody.", []string{"NAME", "KIND", "MAY"}, func(guest wire.Guest) console.Row {
		return console.Row{guest.Name, guest.Kind, guest.Level}
	}))
}
