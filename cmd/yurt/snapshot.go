package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func snapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "snapshot VOLUME [NAME]", Short: "Take a snapshot of a volume", Args: cobra.RangeArgs(1, 2),
		Example: "  yurt volume snapshot api:home before-upgrade", ValidArgsFunction: byPosition(volumeNames),
	}
	noWait := noWaitFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (snapshot wire.Snapshot, err error) {
		volume, err := s.api.Snapshot(ctx, args[0], optional(args, 1), client.NoWait)
		if err != nil {
			return snapshot, err
		}
		if snapshot = volume.Snapshots[0]; *noWait {
			return snapshot, nil
		}
		if volume, err = s.awaitVolume(ctx, volume, snapshotStage(snapshot.ID)); err != nil {
			return snapshot, err
		}
		if snapshot, err = findSnapshot(volume, snapshot.ID); err == nil && snapshot.State != wire.Ready {
			err = fmt.Errorf("snapshot %s failed: %s", snapshot.Name, snapshot.Reason)
		}
		return snapshot, err
	}, func(c *console.Console, snapshot wire.Snapshot) {
		c.Printf("Snapshot %s (%s) is %s", snapshot.Name, snapshot.ID, snapshot.State)
	})
}

func snapshotStage(id string) func(wire.Volume) string {
	return func(volume wire.Volume) string {
		snapshot, gone := findSnapshot(volume, id)
		return when(gone == nil, storageStage("snapshot "+snapshot.Name, snapshot.State))
	}
}

func findSnapshot(volume wire.Volume, ref string) (wire.Snapshot, error) {
	at := slices.IndexFunc(volume.Snapshots, func(s wire.Snapshot) bool { return s.ID == ref || strings.EqualFold(s.Name, ref) })
	if at < 0 {
		return wire.Snapshot{}, fmt.Errorf("volume %q has no snapshot %q; those from before a restore stay with the volume that it replaced", volume.Name, ref)
	}
	return volume.Snapshots[at], nil
}

// onSnapshot gives cmd a body whose first two arguments are a volume and one of its snapshots.
func onSnapshot(cmd *cobra.Command, body func(context.Context, *session, wire.Volume, wire.Snapshot) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(2), byPosition(volumeNames, snapshotNames)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		volume, snapshot, err := s.snapshot(ctx, args[0], args[1])
		if err != nil {
			return err
		}
		return body(ctx, s, volume, snapshot)
	})
}

func (s *session) snapshot(ctx context.Context, volumeRef, ref string) (volume wire.Volume, snapshot wire.Snapshot, err error) {
	if volume, err = s.api.Volume(ctx, volumeRef); err == nil {
		snapshot, err = findSnapshot(volume, ref)
	}
	return volume, snapshot, err
}

func snapshotsCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "snapshots VOLUME", Short: "List a volume's snapshots, newest first", Args: cobra.ExactArgs(1),
		Example: "  yurt volume snapshots api:home", ValidArgsFunction: byPosition(volumeNames),
	}, func(ctx context.Context, s *session, args []string) ([]wire.Snapshot, error) {
		volume, err := s.api.Volume(ctx, args[0])
		return volume.Snapshots, err
	}, table("It has no snapshots.", []string{"ID", "NAME", "TAKEN", "SIZE", "STATE", "REASON"}, func(s wire.Snapshot) console.Row {
		return console.Row{s.ID, s.Name, s.CreatedAt, wire.SizeText(s.Size), s.State, s.Reason}
	}))
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore VOLUME SNAPSHOT", Short: "Put a copy of a snapshot in its volume's place; what it replaces is kept",
		Long: `Put a copy of a snapshot in its volume's place. What it replaces is detached and kept, with its snapshots.
A space restarts for its own volume. Those that use a per-user or shared one must be stopped.`,
		Example: "  yurt volume restore api:home before-upgrade",
	}
	how := updateFlags(cmd)
	return onSnapshot(cmd, func(ctx context.Context, s *session, volume wire.Volume, snapshot wire.Snapshot) error {
		if volume.Scope != wire.PerSpace {
			return s.replaceVolume(ctx, volume, snapshot, how)
		}
		return s.fillVolume(ctx, volume, "", wire.VolumeChoice{Snapshot: snapshot.ID}, how)
	})
}

// replaceVolume has a per-user or shared volume's name lead to a copy of a snapshot, or without one to the volume itself.
func (s *session) replaceVolume(ctx context.Context, volume wire.Volume, snapshot wire.Snapshot, how updateOptions) error {
	consequence := fmt.Sprintf("this gives every space that uses %s the data of %svolume %s; what it holds now is detached and kept",
		volume.Name, when(snapshot.ID != "", "snapshot "+snapshot.Name+" of "), volume.ID)
	if *how.dryRun {
		s.Notef("%s", consequence)
		return nil
	}
	if err := s.Confirm(*how.yes, consequence); err != nil {
		return err
	}
	volume, err := s.api.RestoreVolume(ctx, volume.ID, snapshot.ID, client.NoWait)
	if err == nil && !*how.noWait {
		volume, err = s.awaitVolume(ctx, volume, volumeStage)
	}
	if err != nil {
		return err
	}
	return printResult(s, *how.asJSON, volume, showVolume)
}

func forkCommand() *cobra.Command {
	var request wire.NewSpace
	cmd := &cobra.Command{
		Use: "fork VOLUME SNAPSHOT NAME", Short: "Make a new space with a copy of a snapshot, and start it", Args: cobra.ExactArgs(3),
		Example: "  yurt volume fork api:home before-upgrade experiment", ValidArgsFunction: byPosition(volumeNames, snapshotNames, cobra.NoFileCompletions),
	}
	finish := creationFlags(cmd, &request)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		_, snapshot, err := s.snapshot(ctx, args[0], args[1])
		if err != nil {
			return wire.Space{}, err
		}
		request.Name, request.Fork = args[2], snapshot.ID
		return finish(ctx, s)
	}, showState)
}

func deleteSnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete-snapshot VOLUME SNAPSHOT", Short: "Erase a snapshot", Example: "  yurt volume delete-snapshot api:home before-upgrade",
	}
	yes, noWait := yesFlag(cmd), noWaitFlag(cmd)
	return onSnapshot(cmd, func(ctx context.Context, s *session, volume wire.Volume, snapshot wire.Snapshot) error {
		if err := s.Confirm(*yes, fmt.Sprintf("this erases snapshot %s of volume %s", snapshot.Name, volume.Name)); err != nil {
			return err
		}
		volume, err := s.api.DeleteSnapshot(ctx, snapshot.ID, client.NoWait)
		if err != nil || *noWait {
			return s.donef(err, "Snapshot %s is being deleted", snapshot.Name)
		}
		_, err = s.awaitVolume(ctx, volume, snapshotStage(snapshot.ID))
		return s.donef(err, "Snapshot %s is deleted", snapshot.Name)
	})
}
