package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
)

func renameCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "rename OLD NEW", Short: "Rename a space, without stopping it", Args: cobra.ExactArgs(2),
		Example: "  yurt rename api billing", ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) error {
		space, err := s.api.Edit(ctx, args[0], wire.SpaceEdit{Name: &args[1]})
		return s.donef(err, "%s is now %s", args[0], space.Name)
	})
}

func describeCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "describe NAME TEXT", Short: "Say what a space is for; an empty text clears it", Args: cobra.ExactArgs(2),
		Example: `  yurt describe api "The billing rewrite"`, ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) error {
		space, err := s.api.Edit(ctx, args[0], wire.SpaceEdit{Description: &args[1]})
		return s.donef(err, "The description of %s is saved", space.Name)
	})
}

func protectCommand(protected bool) *cobra.Command {
	verb, short, outcome := "protect", "Protect a space against deletion", "%s is protected against deletion"
	if !protected {
		verb, short, outcome = "unprotect", "Let a space be deleted again", "%s is no longer protected"
	}
	return does(&cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
		Example: "  yurt " + verb + " api", ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) error {
		space, err := s.api.Edit(ctx, args[0], wire.SpaceEdit{Protected: &protected})
		return s.donef(err, outcome, space.Name)
	})
}

func transferCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "transfer NAME USER", Short: "For admins: give a stopped space and its own volumes to another user", Args: cobra.ExactArgs(2),
		Example: "  yurt transfer api@ana ben", ValidArgsFunction: byPosition(spaceNames, userNames),
	}
	yes := yesFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		space, err := s.api.Space(ctx, args[0])
		if err != nil {
			return err
		}
		files, err := s.ownData(ctx, space)
		if err != nil {
			return err
		}
		consequence := fmt.Sprintf("this gives the space %s@%s to %s", space.Name, space.Owner, args[1])
		if err := s.Confirm(*yes, consequence+when(files != "", ", who can then read every file in its volumes:\n"+files)); err != nil {
			return err
		}
		space, err = s.api.Transfer(ctx, space.ID, args[1])
		return s.donef(err, "%s belongs to %s", space.Name, space.Owner)
	})
}
