package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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
		Example: "  yurt delete api\n  yurt delete api --keep-volumes", ValidArgsFunction: byPosition(spaceNames),
	}
	keep := cmd.Flags().Bool("keep-volumes", false, "detach its volumes and keep them, rather than erase them")
	yes, noWait := yesFlag(cmd), noWaitFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		space, err := s.api.Space(ctx, args[0])
		if err != nil {
			return err
		}
		remove := s.api.Delete
		if *keep {
			remove = s.api.DeleteKeepingVolumes
		}
		if err := s.confirmDeletion(ctx, space, *yes, *keep); err != nil {
			return err
		}
		// By ID, since the name may have passed to another space while the question stood.
		if _, err := remove(ctx, space.ID, client.NoWait); err != nil {
			return fmt.Errorf("%w%s", err, when(space.Protected && client.Status(err) == http.StatusConflict, "\n`yurt unprotect "+args[0]+"` does that"))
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

func (s *session) confirmDeletion(ctx context.Context, space wire.Space, yes, keep bool) error {
	if yes || space.Protected { // the server refuses the latter, so there is nothing to ask
		return nil
	}
	files, err := s.ownData(ctx, space)
	if err != nil {
		return err
	}
	fate := " and erases the data in its volumes:\n"
	if keep {
		fate = " and keeps its volumes, detached:\n"
	}
	if err := s.Confirm(false, fmt.Sprintf("this deletes the space %s@%s", space.Name, space.Owner)+when(files != "", fate+files)); err != nil {
		return err
	}
	latest, err := s.api.Space(ctx, space.ID)
	if err == nil && !keep && !slices.EqualFunc(latest.Volumes, space.Volumes, func(a, b wire.SpaceVolume) bool { return a.Volume == b.Volume }) {
		return errors.New("the space's volumes changed while the question stood; nothing was deleted")
	}
	return err
}

// ownData lists a space's own volumes, each with its snapshots.
func (s *session) ownData(ctx context.Context, space wire.Space) (string, error) {
	var own []wire.Volume
	for _, used := range space.Volumes {
		if used.Scope != wire.PerSpace {
			continue
		}
		volume, err := s.api.Volume(ctx, used.Volume)
		if err != nil {
			return "", err
		}
		own = append(own, volume)
	}
	return lines(own, func(volume wire.Volume) string { return "  " + volume.WithSnapshots() }), nil
}
