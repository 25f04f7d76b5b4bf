package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func startCommand() *cobra.Command {
	return changeCommand("start", "Start a space", (*client.Client).Start, wire.Running)
}

func stopCommand() *cobra.Command {
	return changeCommand("stop", "Stop a space, keeping its volumes", (*client.Client).Stop, wire.Stopped)
}

func restartCommand() *cobra.Command {
	return changeCommand("restart", "Stop a space and start it again", (*client.Client).Restart, wire.Running)
}

func changeCommand(verb, short string, request func(*client.Client, context.Context, string, client.Wait) (wire.Space, error),
	goal wire.State,
) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(spaceNames),
		Example: "  yurt " + verb + " api",
	}
	noWait := noWaitFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		space, err := request(s.api, ctx, args[0], client.NoWait)
		if err != nil || *noWait {
			return space, err
		}
		return s.reach(ctx, space, goal)
	}, showState)
}

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete NAME", Aliases: []string{"rm"}, Short: "Delete a space and erase its volumes", Args: cobra.ExactArgs(1),
		Example: "  yurt delete api", ValidArgsFunction: byPosition(spaceNames),
	}
	yes, noWait := yesFlag(cmd), noWaitFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		space, err := s.api.Space(ctx, args[0])
		if err != nil {
			return err
		}
		if err := s.Confirm(*yes, deletion(space)); err != nil {
			return err
		}
		// By ID, since the name may have passed to another space while the question stood.
		if _, err := s.api.Delete(ctx, space.ID, client.NoWait); err != nil {
			return err
		}
		if space.State = wire.Deleting; *noWait {
			s.Printf("%s is being deleted", space.Name)
			return nil
		}
		if space, err = s.reach(ctx, space, wire.Deleting); !errors.Is(err, client.ErrDeleted) {
			return err
		}
		s.Printf("%s is deleted", space.Name)
		return nil
	})
}

func deletion(space wire.Space) string {
	consequence := fmt.Sprintf("this deletes the space %s@%s", space.Name, space.Owner)
	erased := slices.DeleteFunc(slices.Clone(space.Volumes), func(volume wire.SpaceVolume) bool { return volume.Scope != wire.PerSpace })
	if len(erased) == 0 {
		return consequence
	}
	return consequence + " and erases the data in its volumes:\n" +
		lines(erased, func(volume wire.SpaceVolume) string { return "  " + volume.Name })
}
