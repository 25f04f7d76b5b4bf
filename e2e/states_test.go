package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func taskCommand(script string) string {
	return fmt.Sprintf("config {\ncommand = \"/bin/sh\"\nargs = [\"-c\", %q]\n}", script)
}

func (u *user) Log(t testing.TB, ref string, query wire.LogQuery) string {
	t.Helper()
	log := must(u.Logs(t.Context(), ref, query))(t)
	defer log.Close()
	return string(must(io.ReadAll(log))(t))
}

func TestAWaitingSpaceSaysWhyAndCanBeStopped(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	for reason, hcl := range map[string]string{
		"no node has enough free memory":    rawTemplate("", "resources { memory = 99999999 }"),
		"no node has the job's task driver": strings.Replace(rawTemplate("", ""), "raw_exec", "podman", 1),
		"no node is in service":             strings.Replace(rawTemplate("", ""), "group", "datacenters = [\"moon\"]\ngroup", 1),
		`storage plugin "absent"`:           rawTemplate("volume \"v\" {\ntype = \"csi\"\nplugin_id = \"absent\"\n}", ""),
	} {
		space := me.BeginSpace(t, me.NewTemplate(t, hcl))
		me.Await(t, space.ID, wire.Starting, reason)
		if stopped := must(me.Stop(t.Context(), space.ID, client.UntilSettled))(t); stopped.State != wire.Stopped {
			t.Errorf("waiting because %s, then stopped, it is %s", reason, stopped.State)
		}
	}
}

func TestASpaceSaysWhichTaskItWaitsForWhateverItsName(t *testing.T) {
	t.Parallel()
	me, gate := sharedServer(t).Admin, t.TempDir()+"/go"
	first := "task \"init\" {\ndriver = \"raw_exec\"\nlifecycle { hook = \"prestart\" }\n" + taskCommand("until test -e "+gate+"; do sleep 0.05; done") + "\n}\n"
	hcl := strings.Replace(rawTemplate("", `service { provider = "nomad" }`), "group \"g\" {\n", "group \"a-long-name-for-a-group\" {\n"+first, 1)
	request := wire.NewSpace{Name: unique(strings.Repeat("n", 33)), Template: me.NewTemplate(t, hcl)}
	space := must(me.Create(t.Context(), request, client.NoWait))(t)
	defer me.discard(t, space.ID)
	me.Await(t, space.ID, wire.Starting, `waiting for task "init"`)
	check(t, os.WriteFile(gate, nil, 0o600))
	me.Await(t, space.ID, wire.Running, "")
}

func TestAStartHasADeadline(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space := me.BeginSpace(t, me.NewTemplate(t, rawTemplate(`yurt { start_timeout = "8s" }`, "resources { memory = 99999999 }")))
	wantText(t, me.Await(t, space.ID, wire.Failed, "").Reason, "did not start within 8s", "free memory")
}

func TestACrashFailsTheSpaceWithItsLog(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me := t.Context(), s.Admin
	flag := t.TempDir() + "/mended"
	space := me.BeginSpace(t, me.NewTemplate(t, rawTemplate("",
		taskCommand("test -e "+flag+" && exec sleep 9999; echo out-line; printf '\\033]0;title\\007no config\\n' >&2; exit 3"))))
	failed := me.Await(t, space.ID, wire.Failed, "")
	wantText(t, failed.Reason, `task "dev" exited with code 3`, "\nno config")

	_, _, err := s.Nomad.Jobs().Deregister(space.Job.ID, true, nil)
	check(t, err)
	wantText(t, me.Log(t, space.ID, wire.LogQuery{}), "out-line", "no config")

	check(t, os.WriteFile(flag, nil, 0o600))
	if started := must(me.Start(ctx, space.ID, client.UntilSettled))(t); started.State != wire.Running {
		t.Fatalf("once mended it is %s: %s", started.State, started.Reason)
	}
	wantText(t, me.Log(t, space.ID, wire.LogQuery{Failed: true}), "out-line", "no config")
}

func TestAMissingCommandIsNamed(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space := me.BeginSpace(t, me.NewTemplate(t, rawTemplate("", `config { command = "no-such-program" }`)))
	wantText(t, me.Await(t, space.ID, wire.Failed, "").Reason, "no-such-program")
}

func TestAJobEndedByHandIsReported(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me := s.Admin
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	for _, purge := range []bool{false, true} {
		_, _, err := s.Nomad.Jobs().Deregister(space.Job.ID, purge, nil)
		check(t, err)
		me.Await(t, space.ID, wire.Failed, "outside Yurt")
		must(me.Start(t.Context(), space.ID, client.NoWait))(t)
		me.Await(t, space.ID, wire.Running, "")
	}
}

func TestScriptsAndLogs(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	gate := t.TempDir()
	space := me.BeginSpace(t, me.NewTemplate(t, rawTemplate(fmt.Sprintf(`yurt {
  startup  = "echo warming; until test -e %[1]s/go; do sleep 0.05; done; exit 7"
  shutdown = "touch %[1]s/shut-down; exit 9"
}`, gate), taskCommand("echo from-the-command; exec sleep 9999"))))
	follow := must(me.Logs(ctx, space.ID, wire.LogQuery{Follow: true}))(t)
	defer follow.Close()

	me.Await(t, space.ID, wire.Starting, "start-up script")
	me.Sh(t, space.ID, "touch "+gate+"/go") // reachable meanwhile, for repair
	me.Await(t, space.ID, wire.Running, "7")

	wantText(t, must(me.Stop(ctx, space.ID, client.UntilSettled))(t).Reason, "the shutdown script", "9")
	must(os.Stat(gate + "/shut-down"))(t)
	wantText(t, string(must(io.ReadAll(follow))(t)), "warming", "from-the-command")
	wantText(t, me.Log(t, space.ID, wire.LogQuery{Task: "dev"}), "from-the-command")
	_, err := me.Logs(ctx, space.ID, wire.LogQuery{Task: "other"})
	wantRefusal(t, err, 422, "must be one of dev")
}

func TestTwentyCreatesRaceForOneName(t *testing.T) {
	t.Parallel()
	me, name := sharedServer(t).Admin, unique("race")
	defer me.discard(t, name)
	var created atomic.Int32
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() {
			spelling := []string{name, strings.ToUpper(name)}[i%2]
			if _, err := me.Create(t.Context(), wire.NewSpace{Name: spelling, Template: "shell", Start: new(false)}, client.NoWait); err == nil {
				created.Add(1)
			} else if client.Status(err) != 409 {
				t.Error(err)
			}
		})
	}
	if racers.Wait(); created.Load() != 1 {
		t.Errorf("%d spaces have the name", created.Load())
	}
}

func TestDeletingDuringAStartLeavesNothing(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	s.Admin.NewSpace(t, "shell", "memory", 64) // so the plugin is up
	for delay := range 12 {
		space := s.Admin.BeginSpace(t, "shell", "memory", 64)
		time.Sleep(time.Duration(delay*delay) * time.Millisecond) // catches each stage of a start
		must(s.Admin.Delete(t.Context(), space.ID, client.UntilSettled))(t)
		if space.Volumes[0].ID == "" {
			space.Volumes = nil
		}
		if held := heldInNomad(t, s, space); len(held) > 0 {
			t.Errorf("Nomad still holds %v", held)
		}
	}
}

func TestAVanishedVolumeIsNotReplaced(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s := sharedServer(t)
	space := s.Admin.NewSpace(t, "shell", "memory", 64)
	must(s.Admin.Stop(t.Context(), space.ID, client.UntilSettled))(t)
	await.Until(t, "the volume is deregistered", func() error { return s.Nomad.CSIVolumes().Deregister(space.Volumes[0].ID, false, nil) })

	started := must(s.Admin.Start(t.Context(), space.ID, client.UntilSettled))(t)
	wantText(t, string(started.State)+" "+started.Reason, "failed", `Volume "home"`, "missing from Nomad")
	if held := heldInNomad(t, s, space); len(held) != 1 {
		t.Errorf("Nomad holds %v, want only the stopped job", held)
	}
}

func TestSpacesOutliveTheServer(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	withoutWarmShell(t, s)
	ctx, me := t.Context(), s.Admin
	running, stopped := me.NewSpace(t, "shell"), me.NewSpace(t, "shell")
	must(me.Stop(ctx, stopped.ID, client.UntilSettled))(t)
	const whichRun = "echo $NOMAD_ALLOC_ID"
	first := me.Sh(t, running.ID, "echo kept > note; "+whichRun)

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		underway := me.BeginSpace(t, "shell")
		s.Signal(t, signal)
		s.Start(t)
		if now := me.Sh(t, running.ID, whichRun); now != first {
			t.Errorf("after %v the space runs in allocation %s, not %s", signal, now, first)
		}
		me.Await(t, underway.ID, wire.Running, "")
		must(me.Delete(ctx, underway.ID, client.NoWait))(t)
		s.Signal(t, signal)
		s.Start(t)
		awaitGone(t, me, underway.ID)
	}
	if volumes, _, err := s.Nomad.HostVolumes().List(nil, nil); err != nil || len(volumes) != 2 {
		t.Errorf("Nomad holds the volumes %v (%v), want one for each space that is left", volumes, err)
	}

	s.Signal(t, syscall.SIGINT)
	if _, err := s.Nomad.Status().Leader(); err == nil {
		t.Error("Nomad runs on after Ctrl-C")
	}
	s.Start(t)
	me.Await(t, running.ID, wire.Running, "")
	me.Await(t, stopped.ID, wire.Stopped, "")
	if got := me.Sh(t, running.ID, "cat note; "+whichRun); !strings.HasPrefix(got, "kept\n") || strings.Contains(got, first) {
		t.Errorf("after Ctrl-C and a new start got %q, want the file in a new allocation", got)
	}
}

func TestADrainIsInTheTimeline(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	space := s.Admin.NewSpace(t, "shell")
	nodes, _, err := s.Nomad.Nodes().List(nil)
	check(t, err)
	must(s.Nomad.Nodes().UpdateDrain(nodes[0].ID, &api.DrainSpec{Deadline: -1}, false, nil))(t)
	s.Admin.Await(t, space.ID, wire.Starting, "placing it again: no node is in service")
	await.Until(t, "the node is back in service", func() error {
		_, err := s.Nomad.Nodes().ToggleEligibility(nodes[0].ID, true, nil)
		return err
	})
	s.Admin.Await(t, space.ID, wire.Running, "")
	wantText(t, s.Admin.Timeline(t, space.ID), "Nomad took it off node", "Nomad started the space afresh")
}
