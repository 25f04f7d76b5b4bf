package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// spaceFrom creates a space with more than a template and variables, and waits until it runs.
func (u *user) spaceFrom(t *testing.T, request wire.NewSpace) wire.Space {
	t.Helper()
	request.Name = unique("s")
	space := must(u.Create(t.Context(), request, client.NoWait))(t)
	t.Cleanup(func() { u.discard(t, space.ID) })
	return u.Await(t, space.ID, wire.Running, "")
}

func homeFrom(choice wire.VolumeChoice) map[string]wire.VolumeChoice {
	return map[string]wire.VolumeChoice{"home": choice}
}

func TestSnapshotRestoreAndFork(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me := t.Context(), s.Admin
	space := spaceWithNote(t, me)
	home := space.Volumes[0].Volume
	if grown := must(me.Grow(ctx, home, "2 GiB", client.UntilSettled))(t); grown.Size != 2<<30 || grown.Reason != "" {
		t.Errorf("grown in place it is %+v", grown)
	}
	_, err := me.Grow(ctx, home, "1GiB", client.NoWait)
	wantRefusal(t, err, 422, "cannot shrink")

	snapshot := must(me.Snapshot(ctx, home, "Before", client.UntilSettled))(t).Snapshots[0]
	if snapshot.State != wire.Ready || snapshot.Name != "before" {
		t.Fatalf("the snapshot is %+v", snapshot)
	}
	me.Sh(t, space.ID, "printf second > /data/note")
	fork := me.spaceFrom(t, wire.NewSpace{Fork: snapshot.ID})
	wantNote(t, me, fork.ID, "first")
	_, err = s.NewUser(t, "member").Create(ctx, wire.NewSpace{Name: "thief", Fork: snapshot.ID}, client.NoWait)
	wantRefusal(t, err, 404, "no snapshot")

	must(me.Restore(ctx, snapshot.ID, client.UntilSettled))(t)
	wantNote(t, me, space.ID, "first")
	restored := must(me.Volume(ctx, space.Name+":home"))(t)
	if restored.ID == home || restored.Size != 2<<30 {
		t.Errorf("the restored volume is %+v", restored)
	}
	me.mustUpdate(t, space.ID, wire.Update{Volumes: homeFrom(wire.VolumeChoice{Volume: home})})
	wantNote(t, me, space.ID, "second")

	t.Log("a rollback takes back the volume that was in use, not the newest")
	must(me.Import(ctx, space.Template, wire.Import{Files: oneFile(brokenVersion)}))(t)
	must(me.Update(ctx, space.ID, wire.Update{}, client.UntilSettled))(t)
	me.mustUpdate(t, space.ID, wire.Update{Rollback: true})
	wantNote(t, me, space.ID, "second")

	_, err = me.DeleteVolume(ctx, home, client.NoWait)
	wantRefusal(t, err, 409, space.Name+"@admin uses it")
	must(me.DeleteVolume(ctx, restored.ID, client.UntilSettled))(t)
	must(me.Snapshot(ctx, home, "", client.UntilSettled))(t)
	if left := must(me.DeleteSnapshot(ctx, snapshot.ID, client.UntilSettled))(t); len(left.Snapshots) != 1 {
		t.Errorf("the snapshots left are %+v", left.Snapshots)
	}
	me.discard(t, space.ID)
	_, err = me.Volume(ctx, home)
	wantRefusal(t, err, 404)
	wantNote(t, me, fork.ID, "first")
}

func TestKeepingAndAdoptingVolumes(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me := t.Context(), s.Admin
	space := spaceWithNote(t, me)
	must(me.DeleteKeepingVolumes(ctx, space.ID, client.UntilSettled))(t)
	kept := homeFrom(wire.VolumeChoice{Volume: space.Volumes[0].Volume})
	wantNote(t, me, me.spaceFrom(t, wire.NewSpace{Template: space.Template, Volumes: kept}).ID, "first")
	_, err := me.Create(ctx, wire.NewSpace{Name: "second-writer", Template: space.Template, Volumes: kept}, client.NoWait)
	wantRefusal(t, err, 422, "not a detached one")

	// A home that another system made, with a file in it.
	foreign := unique("knot-home")
	_, _, err = s.Nomad.CSIVolumes().Create(nomadtest.HomeVolume(foreign, "yurt-dir"), nil)
	check(t, err)
	registered := must(me.CreateVolume(ctx, wire.NewVolume{Name: unique("old"), Existing: foreign}, client.UntilSettled))(t)
	writer := me.NewSpace(t, me.NewTemplate(t, mounting(registered.Name)))
	me.Sh(t, writer.ID, "printf from-before > /data/note")
	me.discard(t, writer.ID)
	must(me.DeleteVolume(ctx, registered.ID, client.UntilSettled))(t) // only forgets it

	adoption := wire.NewSpace{Name: "mine", Template: space.Template, Volumes: homeFrom(wire.VolumeChoice{Adopt: foreign})}
	_, err = s.NewUser(t, "member").Create(ctx, adoption, client.NoWait)
	wantRefusal(t, err, 403, "adopt")
	adopter := me.spaceFrom(t, adoption)
	wantNote(t, me, adopter.ID, "from-before")
	if adopter.Volumes[0].ID != foreign {
		t.Errorf("it has the volumes %+v", adopter.Volumes)
	}
	_, err = me.Create(ctx, adoption, client.NoWait)
	wantRefusal(t, err, 422, "is in use")
	must(me.Stop(ctx, adopter.ID, client.UntilSettled))(t)
	await.Until(t, "it is released, and still refused", func() error {
		if _, err := me.Create(ctx, adoption, client.NoWait); client.Status(err) != 409 {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
	must(me.Start(ctx, adopter.ID, client.UntilSettled))(t)
	me.mustUpdate(t, adopter.ID, wire.Update{Variables: values("disk", 2)})
	if grown := must(me.Volume(ctx, adopter.Name+":home"))(t); grown.Size != 2<<30 {
		t.Errorf("the adopted volume is %+v", grown)
	}
	wantNote(t, me, adopter.ID, "from-before")
}

func TestAVolumeWithoutARecordOfItsCreation(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s := sharedServer(t)
	ctx, me := t.Context(), s.Admin
	template := spaceWithNote(t, me).Template // also waits for the plugin
	for inNomad, want := range map[bool]string{false: "forgotten", true: "ready"} {
		space := must(me.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Start: new(false)}, client.NoWait))(t)
		if inNomad { // as after the database is restored from a backup older than the first start
			_, _, err := s.Nomad.CSIVolumes().Create(nomadtest.HomeVolume(space.Volumes[0].ID, "yurt-dir"), nil)
			check(t, err)
		}
		must(me.DeleteKeepingVolumes(ctx, space.ID, client.UntilSettled))(t)
		await.Until(t, "the volume is "+want, func() error {
			volume, err := me.Volume(ctx, space.Volumes[0].Volume)
			if inNomad && volume.State == wire.Ready || !inNomad && client.Status(err) == 404 {
				return nil
			}
			return fmt.Errorf("got %+v, %w", volume, err)
		})
	}
}

// mounting is diskTemplate with no spec, so that its source names a shared volume.
func mounting(source string) string {
	before, spec, _ := strings.Cut(diskTemplate(source, "1GiB", ""), "volume ")
	_, job, _ := strings.Cut(spec, "job ")
	return before + "job " + job
}

func TestPerUserAndSharedVolumes(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s := sharedServer(t)
	ctx, me, other := t.Context(), s.NewUser(t, "admin"), s.NewUser(t, "admin")
	perUser := diskTemplate("cache", "1GiB", `scope = "user"`)
	first := me.NewSpace(t, me.NewTemplate(t, perUser))
	me.Sh(t, first.ID, "printf mine > /data/note")
	wantNote(t, other, other.NewSpace(t, first.Template).ID, "none")
	second := me.BeginSpace(t, me.NewTemplate(t, perUser))
	me.Await(t, second.ID, wire.Starting, fmt.Sprintf(`space %s@%s holds volume "cache"`, first.Name, me.Name))
	me.discard(t, first.ID)
	wantNote(t, me, me.Await(t, second.ID, wire.Running, "").ID, "mine")

	name := unique("datasets")
	check(t, me.SetGlobal(ctx, "", "shared_size", "3GiB"))
	spec := "volume \"any\" {\ntype = \"csi\"\nplugin_id = \"yurt-dir\"\ncapacity_min = global.shared_size\n}"
	if shared := must(me.CreateVolume(ctx, wire.NewVolume{Name: name, Spec: spec}, client.UntilSettled))(t); shared.State != wire.Ready || shared.Size != 3<<30 {
		t.Fatalf("the shared volume is %+v", shared)
	}
	writer := me.NewSpace(t, me.NewTemplate(t, mounting(name)))
	me.Sh(t, writer.ID, "printf ours > /data/note")
	me.discard(t, writer.ID)
	reader := other.NewSpace(t, writer.Template)
	wantNote(t, other, reader.ID, "ours")
	if users := must(me.Volume(ctx, name))(t).Spaces; len(users) != 1 || users[0] != reader.Name+"@"+other.Name {
		t.Errorf("it is used by %v", users)
	}
}

func TestAPluginsLackIsToldBeforeTrying(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	spec := "type = \"host\"\nname = \"x\"\nplugin_id = \"mkdir\"\ncapacity_min = \"1G\"\n"
	volume := must(me.CreateVolume(ctx, wire.NewVolume{Name: unique("host"), Spec: spec}, client.UntilSettled))(t)
	_, err := me.Snapshot(ctx, volume.ID, "", client.NoWait)
	wantRefusal(t, err, 409, "cannot take snapshots of host volumes")
	if grown := must(me.Grow(ctx, volume.ID, "2G", client.UntilSettled))(t); grown.Size != 2e9 {
		t.Errorf("grown it is %+v", grown)
	}
	must(me.DeleteVolume(ctx, volume.ID, client.UntilSettled))(t)
}
