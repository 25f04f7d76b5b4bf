package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func volumeCommand() *cobra.Command {
	return group(&cobra.Command{
		Use: "volume", Aliases: []string{"volumes"}, Short: "Manage volumes and their snapshots",
		Long: "A VOLUME is given by its ID, as SPACE:NAME, or by a name that only one volume has.",
	}, volumeListCommand(), volumeShowCommand(), volumeCreateCommand(), volumeRegisterCommand(), volumeGrowCommand(),
		volumeAttachCommand(), volumeAdoptCommand(), volumeDeleteCommand(), snapshotCommand(), snapshotsCommand(),
		restoreCommand(), forkCommand(), deleteSnapshotCommand())
}

func volumeListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List your volumes and the shared ones", Args: cobra.NoArgs,
		Example: "  yurt volume list",
	}
	all := cmd.Flags().BoolP("all", "a", false, "every volume that you may see")
	return gives(cmd, func(ctx context.Context, s *session, _ []string) ([]wire.Volume, error) {
		return s.api.Volumes(ctx, *all)
	}, table("There are no volumes.", []string{"ID", "NAME", "SCOPE", "OWNER", "SIZE", "PLUGIN", "STATE", "USED BY"}, func(v wire.Volume) console.Row {
		return console.Row{v.ID, v.Name, v.Scope, v.Owner, wire.SizeText(v.Size), v.Plugin, v.State, v.Use()}
	}))
}

func volumeShowCommand() *cobra.Command {
	var lacks wire.Abilities
	return gives(&cobra.Command{
		Use: "show VOLUME", Short: "Describe a volume, and what its plugin cannot do", Args: cobra.ExactArgs(1),
		Example: "  yurt volume show api:home", ValidArgsFunction: byPosition(volumeNames),
	}, func(ctx context.Context, s *session, args []string) (wire.Volume, error) {
		lacks, _ = s.api.Abilities(ctx, args[0]) // the rest is known without Nomad
		return s.api.Volume(ctx, args[0])
	}, func(c *console.Console, v wire.Volume) {
		c.Fields(
			console.Row{"Name", v.Name}, console.Row{"ID", v.ID}, console.Row{"Scope", v.Scope}, console.Row{"Owner", v.Owner},
			console.Row{"State", v.State}, console.Row{"Reason", v.Reason}, console.Row{"Size", wire.SizeText(v.Size)},
			console.Row{"Used by", v.Use()}, console.Row{"Plugin", fmt.Sprintf("%s (%s)", v.Plugin, v.Type)},
			console.Row{"In Nomad", when(v.NomadID != "", v.NomadID+" in "+v.Namespace)}, console.Row{"Snapshots", v.SnapshotNames()},
			console.Row{"Cannot grow", lacks.NoGrowth}, console.Row{"No snapshots", lacks.NoSnapshots}, console.Row{"Created", v.CreatedAt},
		)
	})
}

// changesVolume gives cmd a body that makes a request of a volume, and waits for the outcome.
func changesVolume(cmd *cobra.Command, request func(ctx context.Context, s *session, args []string) (wire.Volume, error)) *cobra.Command {
	noWait := noWaitFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Volume, error) {
		volume, err := request(ctx, s, args)
		if err != nil || *noWait {
			return volume, err
		}
		if volume, err = s.awaitVolume(ctx, volume, volumeStage); err == nil && volume.Reason != "" {
			err = errors.New(volume.Reason)
		}
		return volume, err
	}, showVolume)
}

func showVolume(c *console.Console, volume wire.Volume) {
	c.Printf("%s is %s%s", volume.Name, volume.State, when(volume.Size > 0, ", with "+wire.SizeText(volume.Size)))
}

func volumeStage(volume wire.Volume) string {
	if volume.Registered && volume.State == wire.Erasing {
		return "Forgetting volume " + volume.Name
	}
	return storageStage("volume "+volume.Name, volume.State)
}

// storageStage says what is being done to a volume or a snapshot, if anything.
func storageStage(what string, state wire.StorageState) string {
	verbs := map[wire.StorageState]string{wire.Creating: "Creating", wire.Growing: "Growing", wire.Erasing: "Erasing"}
	return when(!state.Settled(), verbs[state]+" "+what)
}

// awaitVolume shows a volume's stage for as long as it has one. A volume that is gone gives client.ErrDeleted.
func (s *session) awaitVolume(ctx context.Context, volume wire.Volume, stage func(wire.Volume) string) (wire.Volume, error) {
	latest, err := poll(ctx, s, volume, func(v wire.Volume) string { return when(stage(v) != "", stage(v)+when(v.Reason != "", ". "+v.Reason)) },
		func() (wire.Volume, error) { return s.api.Volume(ctx, volume.ID) })
	switch {
	case refused(err) && client.Status(err) == http.StatusNotFound:
		return latest, client.ErrDeleted
	case err != nil && !refused(err):
		return latest, fmt.Errorf("%w\nThe request stands; `yurt volume show %s` will tell how it went", err, volume.ID)
	}
	return latest, err
}

func namespaceFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("namespace", "", "a Nomad namespace other than the server's default")
}

func volumeCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME SPEC_FILE", Short: "For admins: make a shared volume from a Nomad volume spec", Args: cobra.ExactArgs(2),
		Example: "  yurt volume create datasets datasets.hcl", ValidArgsFunction: byPosition(cobra.NoFileCompletions, fileNames),
	}
	namespace := namespaceFlag(cmd)
	return changesVolume(cmd, func(ctx context.Context, s *session, args []string) (wire.Volume, error) {
		spec, err := readText(s.Console, args[1])
		if err != nil {
			return wire.Volume{}, err
		}
		volume, err := s.api.CreateVolume(ctx, wire.NewVolume{Name: args[0], Spec: spec, Namespace: *namespace}, client.NoWait)
		if problem, ok := errors.AsType[*wire.Problem](err); ok && args[1] != "-" {
			for i := range problem.Diagnostics {
				problem.Diagnostics[i].File = args[1]
			}
		}
		return volume, err
	})
}

func volumeRegisterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "register NAME NOMAD_ID", Short: "For admins: share a volume that Nomad has already", Args: cobra.ExactArgs(2),
		Long:    "Share a CSI volume by its ID, or a host volume by its name. Yurt never changes or erases it.",
		Example: "  yurt volume register datasets nfs-datasets",
	}
	namespace := namespaceFlag(cmd)
	return changesVolume(cmd, func(ctx context.Context, s *session, args []string) (wire.Volume, error) {
		return s.api.CreateVolume(ctx, wire.NewVolume{Name: args[0], Existing: args[1], Namespace: *namespace}, client.NoWait)
	})
}

func volumeGrowCommand() *cobra.Command {
	return changesVolume(&cobra.Command{
		Use: "grow VOLUME SIZE", Short: "Make a volume bigger, in place", Args: cobra.ExactArgs(2),
		Example: "  yurt volume grow api:home 50GiB", ValidArgsFunction: byPosition(volumeNames),
	}, func(ctx context.Context, s *session, args []string) (wire.Volume, error) {
		return s.api.Grow(ctx, args[0], args[1], client.NoWait)
	})
}

func volumeAttachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "attach VOLUME [SPACE[:NAME]]", Short: "Put a detached volume to use again; what it replaces is kept", Args: cobra.RangeArgs(1, 2),
		Long: `Put a detached volume in the place of one of a space's, by default the one that it had.
A per-user or shared volume that a restore replaced takes no SPACE: it returns to all that use that name.`,
		Example: "  yurt volume attach k3xq7vbn2m4hd6tw api:home", ValidArgsFunction: byPosition(volumeNames, spaceNames),
	}
	how := updateFlags(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		volume, err := s.api.Volume(ctx, args[0])
		switch {
		case err != nil:
			return err
		case volume.Scope != wire.PerSpace && len(args) == 1:
			return s.replaceVolume(ctx, volume, wire.Snapshot{}, how)
		}
		return s.fillVolume(ctx, volume, optional(args, 1), wire.VolumeChoice{Volume: volume.ID}, how)
	})
}

func volumeAdoptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "adopt NOMAD_ID SPACE[:NAME]", Short: "For admins: make a volume in Nomad a space's own, without a copy", Args: cobra.ExactArgs(2),
		Long:    "Put a CSI volume, by its ID, or a host volume, by its name, in the place of a space's volume NAME, by default home.",
		Example: "  yurt volume adopt knot-home-ana api@ana:home", ValidArgsFunction: byPosition(cobra.NoFileCompletions, spaceNames),
	}
	how := updateFlags(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		return s.fillVolume(ctx, wire.Volume{Name: "home"}, args[1], wire.VolumeChoice{Adopt: args[0]}, how)
	})
}

// fillVolume updates a space so that the place SPACE:NAME holds the chosen data. Each part defaults to that of origin.
func (s *session) fillVolume(ctx context.Context, origin wire.Volume, place string, choice wire.VolumeChoice, how updateOptions) error {
	space, name, named := strings.Cut(place, ":")
	if !named {
		name = origin.Name
	}
	if space == "" {
		space = origin.SpaceID
		if _, err := s.api.Space(ctx, space); client.Status(err) == http.StatusNotFound {
			return fmt.Errorf("volume %q has no space to return to; attach it to another, or fork a snapshot of it", origin.Name)
		}
	}
	return s.update(ctx, space, wire.Update{KeepVersion: true, Volumes: map[string]wire.VolumeChoice{name: choice}}, how)
}

func volumeDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete VOLUME", Aliases: []string{"rm"}, Short: "Erase a volume that no space uses, and its snapshots", Args: cobra.ExactArgs(1),
		Example: "  yurt volume delete k3xq7vbn2m4hd6tw", ValidArgsFunction: byPosition(volumeNames),
	}
	yes, noWait := yesFlag(cmd), noWaitFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		volume, err := s.api.Volume(ctx, args[0])
		if err != nil {
			return err
		}
		consequence := fmt.Sprintf("this erases the data in volume %s (%s)", volume.WithSnapshots(), volume.Use())
		if volume.Registered {
			consequence = fmt.Sprintf("this makes Yurt forget volume %s, whose data stays in Nomad", volume.Name)
		}
		if err := s.Confirm(*yes, consequence); err != nil {
			return err
		}
		if volume, err = s.api.DeleteVolume(ctx, volume.ID, client.NoWait); err != nil || *noWait {
			return s.donef(err, "%s is being deleted", volume.Name)
		}
		if _, err := s.awaitVolume(ctx, volume, volumeStage); !errors.Is(err, client.ErrDeleted) {
			return err
		}
		return s.donef(nil, "%s is deleted", volume.Name)
	})
}

// volumeFlags adds --volume and --adopt, and returns a function that reads them.
func volumeFlags(cmd *cobra.Command) func() (map[string]wire.VolumeChoice, error) {
	detached := cmd.Flags().StringToString("volume", nil, "fill one of the template's volumes with a detached one, as `NAME=VOLUME`")
	adopted := cmd.Flags().StringToString("adopt", nil, "for admins: make a volume in Nomad the space's own, as `NAME=NOMAD_ID`")
	return func() (map[string]wire.VolumeChoice, error) {
		chosen := map[string]wire.VolumeChoice{}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(*detached)), slices.Collect(maps.Keys(*adopted))) {
			// An unset shell variable must not give an empty volume in place of the one that was meant.
			if chosen[name] = (wire.VolumeChoice{Volume: (*detached)[name], Adopt: (*adopted)[name]}); chosen[name] == (wire.VolumeChoice{}) {
				return nil, fmt.Errorf("no volume is given after %s=", name)
			}
		}
		return chosen, nil
	}
}
