package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// mainStory is what Yurt is for: a space comes up, keeps a file over a stop, and leaves nothing behind.
func mainStory(t *testing.T, s *yurtServer, template, driver, volumeType string) wire.Space {
	t.Helper()
	ctx, me := t.Context(), s.Admin
	space := me.NewSpace(t, template)
	me.Sh(t, space.Name, `test "$PWD" = "$HOME" && echo kept > note`)

	options := &api.QueryOptions{Namespace: space.Job.Namespace}
	job, _, err := s.Nomad.Jobs().Info(space.Job.ID, options)
	check(t, err)
	if got := job.TaskGroups[0].Tasks[0].Driver; got != driver || len(space.Volumes) != 1 || space.Volumes[0].Type != volumeType {
		t.Fatalf("got driver %s and volumes %+v, want %s and one %s volume", got, space.Volumes, driver, volumeType)
	}
	if held := heldInNomad(t, s, space); len(held) != 2 {
		t.Fatalf("Nomad holds %v, want the job and the volume", held)
	}

	if stopped := must(me.Stop(ctx, space.Name, client.UntilSettled))(t); stopped.State != wire.Stopped {
		t.Fatalf("after a stop it is %s: %s", stopped.State, stopped.Reason)
	}
	allocs, _, err := s.Nomad.Jobs().Allocations(space.Job.ID, true, options)
	if err != nil || len(allocs) != 1 || allocs[0].ClientStatus != api.AllocClientStatusComplete {
		t.Fatalf("a stopped space has the allocations %+v (%v)", allocs, err)
	}
	_, err = me.Exec(ctx, space.Name, wire.Exec{Command: []string{"true"}})
	wantRefusal(t, err, 409, "is stopped")

	if started := must(me.Start(ctx, space.Name, client.UntilSettled))(t); started.State != wire.Running {
		t.Fatalf("after a start it is %s: %s", started.State, started.Reason)
	}
	if got := me.Sh(t, space.Name, "cat note"); got != "kept\n" {
		t.Fatalf("the file now holds %q", got)
	}
	wantText(t, me.Timeline(t, space.ID), "Created from template", "Stop requested", "Start requested", "Ready")

	must(me.Delete(ctx, space.Name, client.UntilSettled))(t)
	_, err = me.Space(ctx, space.ID)
	wantRefusal(t, err, 404)
	if held := heldInNomad(t, s, space); len(held) > 0 {
		t.Errorf("after the deletion Nomad still holds %v", held)
	}
	return space
}

// heldInNomad lists the job, volumes and variables of a space that Nomad has.
func heldInNomad(t *testing.T, s *yurtServer, space wire.Space) (held []string) {
	t.Helper()
	paths := []string{"/v1/job/" + space.Job.ID}
	for _, volume := range space.Volumes {
		paths = append(paths, fmt.Sprintf("/v1/volume/%s/%s", volume.Type, volume.ID))
	}
	for _, path := range paths {
		body, err := s.Nomad.Raw().Response(path, &api.QueryOptions{Namespace: space.Job.Namespace})
		if err == nil {
			body.Close()
			held = append(held, path)
		} else if !strings.Contains(err.Error(), "404") {
			t.Fatal(err)
		}
	}
	variables, _, err := s.Nomad.Variables().PrefixList("nomad/jobs/"+space.Job.ID, &api.QueryOptions{Namespace: space.Job.Namespace})
	check(t, err)
	for _, variable := range variables {
		held = append(held, variable.Path)
	}
	return held
}

func TestStoryUnderExecWithCSI(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	mainStory(t, sharedServer(t), "shell", "exec", "csi")
}

func TestStoryUnderDocker(t *testing.T) {
	t.Parallel()
	options := localMode("docker")
	options.Env = []string{"DOCKER_HOST=" + nomadtest.StartDocker(t).Endpoint}
	mainStory(t, startServer(t, options), "shell", "docker", "host")
}

func TestStoryWithoutRoot(t *testing.T) {
	t.Parallel()
	options := localMode("")
	if os.Geteuid() == 0 {
		options.UID = 65534
	}
	s := startServer(t, options)
	wantText(t, s.Output(), s.URL+"/signin/link?token=")
	mainStory(t, s, "shell", "raw_exec", "host")

	if info := must(os.Stat(s.DataDir))(t); info.Mode().Perm() != 0o700 {
		t.Errorf("the data folder has mode %v", info.Mode())
	}
}
