package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func groupCommand() *cobra.Command {
	return group(&cobra.Command{Use: "group", Aliases: []string{"groups"}, Short: "Manage groups, and what only they see"},
		groupListCommand(), groupCreateCommand(), groupAddCommand(), groupRemoveCommand(), groupRestrictCommand(), groupDeleteCommand())
}

func groupListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the groups", Args: cobra.NoArgs, Example: "  yurt group list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Group, error) {
		return s.api.Groups(ctx)
	}, table("There are no groups.", []string{"NAME", "MEMBERS"}, func(group wire.Group) console.Row {
		return console.Row{group.Name, join(group.Members)}
	}))
}

func groupCreateCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "create GROUP", Short: "Make a group, unless it exists", Args: cobra.ExactArgs(1), Example: "  yurt group create platform",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.CreateGroup(ctx, args[0]), "Group %s is ready", args[0])
	})
}

func groupAddCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "add GROUP USER", Short: "Put a user in a group", Args: cobra.ExactArgs(2), Example: "  yurt group add platform ana",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.AddMember(ctx, args[0], args[1]), "%s is in %s", args[1], args[0])
	})
}

func groupRemoveCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "remove GROUP USER", Short: "Take a user out of a group", Args: cobra.ExactArgs(2), Example: "  yurt group remove platform ana",
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.RemoveMember(ctx, args[0], args[1]), "%s is not in %s", args[1], args[0])
	})
}

func groupRestrictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restrict [GROUP...]", Short: "Say which groups see a template or a shared volume", Args: cobra.ArbitraryArgs,
		Example: `  yurt group restrict platform sre --template gpu
  yurt group restrict --everyone --volume datasets`,
	}
	template := cmd.Flags().String("template", "", "the template's `NAME`")
	volume := cmd.Flags().String("volume", "", "the shared volume's `NAME`")
	everyone := cmd.Flags().Bool("everyone", false, "let everyone see it")
	cmd.MarkFlagsOneRequired("template", "volume")
	cmd.MarkFlagsMutuallyExclusive("template", "volume")
	completeFlag(cmd, "template", templateNames)
	return does(cmd, func(ctx context.Context, s *session, groups []string) (err error) {
		switch {
		case *everyone == (len(groups) > 0):
			return errors.New("give either groups or --everyone")
		case *template != "":
			_, err = s.api.RestrictTemplate(ctx, *template, groups...)
		default:
			_, err = s.api.RestrictVolume(ctx, *volume, groups...)
		}
		return s.donef(err, "%s is for %s", cmp.Or(*template, *volume), cmp.Or(join(groups), "everyone"))
	})
}

func groupDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete GROUP", Aliases: []string{"rm"}, Short: "Delete a group", Args: cobra.ExactArgs(1), Example: "  yurt group delete platform",
	}
	yes := yesFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		if err := s.Confirm(*yes, "this takes from the members of "+args[0]+" the spaces that are shared with it"); err != nil {
			return err
		}
		return s.donef(s.api.DeleteGroup(ctx, args[0]), "Deleted group %s", args[0])
	})
}
