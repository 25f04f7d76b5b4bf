package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// diskTemplate runs under exec with one CSI volume at /data. The extra text goes in the volume's spec.
func diskTemplate(volume, size, extra string) string {
	return fmt.Sprintf(`
yurt {
  parameter "region" { immutable = true }
}
variable "disk" { default = 1 }
variable "memory" { default = 64 }
variable "region" { default = "north" }
volume %[1]q {
  type         = "csi"
  plugin_id    = "yurt-dir"
  capacity_min = %[2]q
  %[3]s
}
job "j" {
  group "g" {
    volume "v" {
      type            = "csi"
      source          = %[1]q
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "dev" {
      driver = "exec"
      config {}
      env { HOME = "/data" }
      volume_mount {
        volume      = "v"
        destination = "/data"
      }
      resources {
        cpu    = 10
        memory = var.memory
      }
    }
  }
}`, volume, size, extra)
}

const sizedByDisk = "${var.disk}GiB"

// brokenVersion is a diskTemplate whose volume has another name, and which fails to start.
var brokenVersion = strings.Replace(diskTemplate("work", sizedByDisk, ""), "config {}", `config { command = "/bin/false" }`, 1)

// spaceWithNote returns a running space whose volume "home" holds /data/note.
func spaceWithNote(t *testing.T, me *user) wire.Space {
	t.Helper()
	needs.Root(t)
	space := me.NewSpace(t, me.NewTemplate(t, diskTemplate("home", sizedByDisk, "")))
	me.Sh(t, space.ID, "printf first > ~/note")
	return space
}

func wantNote(t *testing.T, me *user, ref, want string) {
	t.Helper()
	if got := me.Sh(t, ref, "cat /data/note 2>/dev/null || printf none"); got != want {
		t.Fatalf("the note in %s reads %q, want %q", ref, got, want)
	}
}

func (u *user) mustUpdate(t *testing.T, ref string, request wire.Update) wire.Space {
	t.Helper()
	must(u.Update(t.Context(), ref, request, client.NoWait))(t)
	return u.Await(t, ref, wire.Running, "")
}

func wantFates(t *testing.T, plan wire.Plan, want string) {
	t.Helper()
	var fates []string
	for _, volume := range plan.Volumes {
		fates = append(fates, volume.Name+" "+string(volume.Fate))
	}
	if got := strings.Join(fates, ", "); got != want {
		t.Fatalf("the plan says %q, want %q", got, want)
	}
}

func TestChangingVariables(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	space := spaceWithNote(t, me)
	if plan := must(me.PreviewUpdate(ctx, space.ID, wire.Update{}))(t); plan.Changes || plan.Restarts || plan.JobDiff != "" {
		t.Errorf("with nothing to change the plan is %+v", plan)
	}

	bigger := wire.Update{Variables: values("disk", "3", "memory", 96)}
	plan := must(me.PreviewUpdate(ctx, space.ID, bigger))(t)
	wantFates(t, plan, "home grown")
	wantText(t, plan.JobDiff, "-TaskGroups[g].Tasks[dev].Resources.MemoryMB = 64", "+TaskGroups[g].Tasks[dev].Resources.MemoryMB = 96")
	if size := must(me.Volume(ctx, space.Name+":home"))(t).Size; size != 1<<30 || !plan.Restarts || len(plan.Variables) != 2 {
		t.Fatalf("after the preview %+v the volume has %d bytes", plan, size)
	}
	me.mustUpdate(t, space.ID, bigger)
	wantNote(t, me, space.ID, "first")
	inNomad, _, err := me.server.Nomad.CSIVolumes().Info(space.Volumes[0].ID, nil)
	if check(t, err); inNomad.Capacity != 3<<30 {
		t.Errorf("Nomad gives the volume %d bytes", inNomad.Capacity)
	}

	_, err = me.Update(ctx, space.ID, wire.Update{Variables: values("disk", 2, "memory", 128)}, client.NoWait)
	wantRefusal(t, err, 422, "cannot shrink to 2.0 GiB")
	_, err = me.Update(ctx, space.ID, wire.Update{Variables: values("region", "south")}, client.NoWait)
	wantRefusal(t, err, 422, "variables.region: is fixed")
	updated := me.mustUpdate(t, space.ID, wire.Update{Variables: values("memory", 80)})
	if got := me.Sh(t, space.ID, "echo $YURT_VAR_disk $YURT_VAR_region $NOMAD_MEMORY_LIMIT"); got != "3 north 80\n" || updated.CanRollBack {
		t.Errorf("after an unrelated edit got %q and %+v", got, updated)
	}
}

func TestANewVersionNeverLosesAVolume(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	space := spaceWithNote(t, me)
	publish := func(hcl string) { must(me.Import(ctx, space.Template, wire.Import{Files: oneFile(hcl)}))(t) }

	publish(strings.Replace(diskTemplate("home", "1MiB", ""), `variable "disk"`, `variable "other"`, 1))
	if outdated := must(me.Spaces(ctx, wire.SpaceQuery{Template: space.Template, Outdated: true}))(t); len(outdated) != 1 || !outdated[0].Outdated {
		t.Errorf("the outdated spaces are %+v", outdated)
	}
	plan := must(me.PreviewUpdate(ctx, space.ID, wire.Update{}))(t)
	wantText(t, fmt.Sprintf("%s", plan.Variables), "{disk 1 }", "{other  1}")
	wantText(t, plan.Volumes[0].Detail, "stays at 1.0 GiB")
	me.mustUpdate(t, space.ID, wire.Update{})
	wantNote(t, me, space.ID, "first")

	publish(brokenVersion)
	wantFates(t, must(me.PreviewUpdate(ctx, space.ID, wire.Update{}))(t), "work created, home detached")
	must(me.Update(ctx, space.ID, wire.Update{}, client.NoWait))(t)
	failed := me.Await(t, space.ID, wire.Failed, "exited with code 1")
	if home := must(me.Volume(ctx, space.Volumes[0].Volume))(t); !home.Detached || home.LastSpace != space.Name || !failed.CanRollBack {
		t.Fatalf("the old volume is %+v, and the space %+v", home, failed)
	}

	if back := me.mustUpdate(t, space.ID, wire.Update{Rollback: true}); back.Version != 2 {
		t.Errorf("it rolled back to version %d", back.Version)
	}
	wantNote(t, me, space.ID, "first")
	must(me.DeleteVolume(ctx, failed.Volumes[0].Volume, client.UntilSettled))(t)
	if held := heldInNomad(t, me.server, failed); len(held) != 1 {
		t.Errorf("Nomad holds %v, want only the job", held)
	}
}

func TestRenameProtectAndTransfer(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me, heir := t.Context(), s.Admin, s.NewUser(t, "member")
	space := spaceWithNote(t, me)
	renamed := must(me.Edit(ctx, space.Name, wire.SpaceEdit{Name: new(unique("New")), Description: new("My\nnotes"), Protected: new(true)}))(t)
	if renamed.Job != space.Job || renamed.Description != "My notes" {
		t.Errorf("after a rename it is %+v", renamed)
	}
	wantNote(t, me, renamed.Name, "first")
	namesake := must(me.Create(ctx, wire.NewSpace{Name: space.Name, Template: space.Template}, client.UntilSettled))(t)
	defer me.discard(t, namesake.ID)
	wantNote(t, me, space.Name, "none")
	_, err := me.Edit(ctx, namesake.ID, wire.SpaceEdit{Name: &renamed.Name})
	wantRefusal(t, err, 409, "already a space")

	_, err = me.Delete(ctx, space.ID, client.NoWait)
	wantRefusal(t, err, 409, "protected")
	must(me.Edit(ctx, space.ID, wire.SpaceEdit{Protected: new(false)}))(t)

	_, err = me.Transfer(ctx, space.ID, heir.Name)
	wantRefusal(t, err, 409, "stop space")
	must(me.Stop(ctx, space.ID, client.UntilSettled))(t)
	must(me.Transfer(ctx, space.ID, heir.Name))(t)
	must(me.OpenTemplate(ctx, space.Template))(t)
	must(heir.Start(ctx, renamed.Name, client.UntilSettled))(t)
	wantNote(t, heir, renamed.Name, "first")
	if volumes := must(heir.Volume(ctx, renamed.Name+":home"))(t); volumes.Owner != heir.Name {
		t.Errorf("the volume is %+v", volumes)
	}
	_, err = heir.Transfer(ctx, space.ID, "admin")
	wantRefusal(t, err, 403)
}
