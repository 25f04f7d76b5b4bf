package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func (u *user) publish(t *testing.T, template, hcl string) {
	t.Helper()
	must(u.Import(t.Context(), template, wire.Import{Files: oneFile(hcl)}))(t)
}

// withTeam is diskTemplate with one more variable, which is required.
var withTeam = "variable \"team\" { type = string }\n" + diskTemplate("home", sizedByDisk, "")

func TestCLIUpdate(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me := s.NewUser(t, "admin")
	space := spaceWithNote(t, me)
	yurt := func(code int, args string, parts ...string) outcome {
		t.Helper()
		return wantExit(t, me.Command(t, strings.Fields(strings.ReplaceAll(args, "NAME", space.Name))...), code, parts...)
	}
	yurt(0, "update NAME", "Nothing to change")
	wantText(t, yurt(0, "update NAME --var disk=2 --var memory=96 --dry-run").Stdout,
		"MemoryMB = 96", "memory changes from 64 to 96", "home grows from 1.0 GiB to 2.0 GiB", "The space restarts")
	yurt(1, "update NAME --var disk=2", "add --yes")
	yurt(1, "update NAME --volume home=", "no volume is given")

	t.Log("a version that is published while the question stands is not taken")
	me.publish(t, space.Template, withTeam)
	yurt(1, "update NAME --yes", "team")
	asked := onTerminal(t, me.Command(t, "update", space.Name))
	asked.Answer(t, "team (string, required): ", "blue")
	asked.Expect(t, "from 1 to 2")
	me.publish(t, space.Template, withTeam+"\n# third\n")
	asked.Answer(t, "[y/N] ", "y")
	asked.Expect(t, "changed since the preview")
	yurt(0, "update NAME --version 2 --var team=red --yes", `team is new: "red"`)
	if got := me.Sh(t, space.ID, "echo $YURT_VAR_team $YURT_VAR_disk $(cat ~/note)"); got != "red 1 first\n" {
		t.Fatalf("after the update got %q", got)
	}

	me.publish(t, space.Template, brokenVersion)
	yurt(1, "update NAME --yes", "team is dropped", "home is detached", "exited with code 1", "yurt rollback")
	yurt(0, "rollback NAME --yes", "from 4 to 2")
	wantNote(t, me, space.ID, "first")

	heir := s.NewUser(t, "admin")
	for _, args := range []string{"describe NAME notes", "protect NAME", "stop NAME", "transfer NAME " + heir.Name + " --yes"} {
		yurt(0, args)
	}
	heir.CLI(t, "rename", space.Name, "mine")
	wantExit(t, heir.Command(t, "delete", "mine", "--yes"), 1, "protected", "yurt unprotect mine")
	heir.CLI(t, "unprotect", "mine")
	heir.CLI(t, "start", "mine")
	wantText(t, heir.CLI(t, "show", "mine"), "notes")
	wantNote(t, heir, "mine", "first")
}

func TestCLIVolumes(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me := s.NewUser(t, "admin")
	space := spaceWithNote(t, me)
	home, original := space.Name+":home", space.Volumes[0].Volume
	wantOutput(t, me.Command(t, "volume", "grow", home, "2GiB"), "home is ready, with 2.0 GiB\n")
	me.CLI(t, "volume", "snapshot", home, "monday")
	wantText(t, me.CLI(t, "volume", "snapshots", home), "monday", "ready")
	me.Sh(t, space.ID, "printf second > ~/note")
	wantExit(t, me.Command(t, "delete", space.Name), 1, "erases", "home, with its snapshot monday")

	me.CLI(t, "volume", "fork", home, "monday", "fork")
	defer me.discard(t, "fork@"+me.Name)
	wantNote(t, me, "fork", "first")
	me.CLI(t, "volume", "restore", home, "monday", "--yes")
	wantNote(t, me, space.ID, "first")
	wantText(t, me.CLI(t, "volume", "list"), original, "detached from "+space.Name)
	me.CLI(t, "volume", "attach", original, "--yes")
	wantNote(t, me, space.ID, "second")

	me.CLI(t, "delete", space.Name, "--keep-volumes", "--yes")
	wantExit(t, me.Command(t, "volume", "restore", original, "monday", "--yes"), 1, "no space to return to")
	me.CLI(t, "create", "again", "--template", space.Template, "--volume", "home="+original)
	defer me.discard(t, "again@"+me.Name)
	wantNote(t, me, "again", "second")

	foreign := unique("knot-home")
	_, _, err := s.Nomad.CSIVolumes().Create(nomadtest.HomeVolume(foreign, "yurt-dir"), nil)
	check(t, err)
	me.CLI(t, "volume", "adopt", foreign, "again", "--yes")
	wantText(t, me.CLI(t, "volume", "show", "again:home"), foreign)
	me.CLI(t, "volume", "delete-snapshot", original, "monday", "--yes")
	wantExit(t, me.Command(t, "volume", "delete", original), 1, "erases the data in volume home (detached from again)")
	wantOutput(t, me.Command(t, "volume", "delete", original, "--yes"), "home is deleted\n")
}

func TestRestoringAPerUserVolume(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	me := sharedServer(t).NewUser(t, "admin")
	space := me.NewSpace(t, me.NewTemplate(t, diskTemplate("cache", "1GiB", `scope = "user"`)))
	me.Sh(t, space.ID, "printf first > ~/note")
	me.CLI(t, "volume", "snapshot", "cache", "monday")
	me.Sh(t, space.ID, "printf second > ~/note")
	wantExit(t, me.Command(t, "volume", "restore", "cache", "monday", "--yes"), 1, "stop space "+space.Name)
	whileStopped := func(args ...string) {
		me.CLI(t, "stop", space.Name)
		me.CLI(t, args...)
		me.CLI(t, "start", space.Name)
	}
	whileStopped("volume", "restore", "cache", "monday", "--yes")
	wantNote(t, me, space.ID, "first")
	whileStopped("volume", "attach", space.Volumes[0].Volume, "--yes")
	wantNote(t, me, space.ID, "second")
}

func TestSnapshotsOnACloudsPlugin(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{})
	cluster.StartCloud(t, 0)
	ctx, me := t.Context(), s.Admin
	setKey := func(key string) { check(t, me.SetSecret(ctx, true, "cloud_key", key)) }
	setKey(nomadtest.CloudSecretValue)
	spec := "volume \"v\" {\ntype = \"csi\"\nplugin_id = \"cloud\"\ncapacity_min = \"1GiB\"\nsecrets { api_key = secret.cloud_key }\n}"
	const nameless = "type = \"csi\"\nplugin_id = \"cloud\"\ncapacity_min = \"2GiB\"\ncapacity_max = \"1GiB\""
	mistaken := filepath.Join(folderOf(t, "mine.hcl", nameless), "mine.hcl")
	wantExit(t, me.Command(t, "volume", "create", "datasets", mistaken), 1, mistaken+":3:1: error: capacity_min is above")
	me.CLI(t, "volume", "create", "datasets", filepath.Join(folderOf(t, "spec.hcl", spec), "spec.hcl"))
	wantOutput(t, me.Command(t, "volume", "grow", "datasets", "2GiB"), "datasets is ready, with 2.0 GiB\n")
	me.CLI(t, "volume", "snapshot", "datasets", "monday")
	original := must(me.Volume(ctx, "datasets"))(t)

	t.Log("a snapshot outlasts a restore that waits for it")
	setKey("wrong")
	restored := must(me.RestoreVolume(ctx, original.ID, original.Snapshots[0].ID, client.NoWait))(t)
	wantExit(t, me.Command(t, "volume", "delete-snapshot", original.ID, "monday", "--yes"), 1, "still being made")
	wantExit(t, me.Command(t, "volume", "delete", original.ID, "--yes"), 1, "still being made")
	setKey(nomadtest.CloudSecretValue)
	await.Until(t, "the copy is made", func() error {
		if volume := must(me.Volume(ctx, restored.ID))(t); volume.State != wire.Ready || volume.Size != 2<<30 || volume.Reason != "" {
			return fmt.Errorf("it is %+v", volume)
		}
		return nil
	})
	me.CLI(t, "volume", "delete", original.ID, "--yes")
	me.CLI(t, "volume", "delete", "datasets", "--yes")
}
