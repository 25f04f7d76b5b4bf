package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

func spacesFrom(t *testing.T, me *user, template string) []wire.Space {
	t.Helper()
	return must(me.Spaces(t.Context(), wire.SpaceQuery{Template: template}))(t)
}

func onlySpaceFrom(t *testing.T, me *user, template string) (space wire.Space) {
	t.Helper()
	await.Until(t, "the run has its space", func() error {
		found := spacesFrom(t, me, template)
		if len(found) != 1 {
			return fmt.Errorf("there are %+v", found)
		}
		space = found[0]
		return nil
	})
	return space
}

func wantNoSpaceFrom(t *testing.T, me *user, template string) {
	t.Helper()
	if left := spacesFrom(t, me, template); len(left) > 0 {
		t.Errorf("the run left %+v", left)
	}
}

// idleRun starts a run whose command prints its process ID and then waits.
func idleRun(t *testing.T, me *user, template string, flags ...string) (cli *running, pid string) {
	t.Helper()
	args := append(append([]string{"run", "--template", template}, flags...), "--", "sh", "-c", "echo pid $$; exec sleep 600")
	cli = inBackground(t, me.Command(t, args...))
	cli.Expect(t, "pid ")
	return cli, cli.Expect(t, "\n")
}

func TestRun(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	plain := rawTemplate("variable \"word\" {\ndefault = \"none\"\n}", "")
	with := func(name, hcl string, test func(t *testing.T, template string)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, me.NewTemplate(t, hcl))
		})
	}
	with("streams and exit code", plain, func(t *testing.T, template string) {
		cmd := me.Command(t, "run", "--template", template, "--var", "word=it's", "--", "sh", "-c", `cat; echo "$YURT_VAR_word" >&2; exit 7`)
		if got := run(t, withInput(cmd, "in\x00put")); got.Code != 7 || got.Stdout != "in\x00put" || !strings.HasSuffix(got.Stderr, "it's\n") {
			t.Errorf("got %+v", got)
		}
		wantNoSpaceFrom(t, me, template)
	})
	with("only a failure is kept", plain, func(t *testing.T, template string) {
		wantOutput(t, me.Command(t, "run", "-t", template, "--keep-on-failure", "--", "echo", "well"), "well\n")
		wantNoSpaceFrom(t, me, template)
		wantExit(t, me.Command(t, "run", "-t", template, "--keep-on-failure", "--", "sh", "-c", "echo clue > left; exit 3"), 3, "is kept")
		kept := onlySpaceFrom(t, me, template)
		defer me.discard(t, kept.ID)
		wantText(t, kept.Description+me.Sh(t, kept.ID, "cat left"), "Kept after its run failed", "clue")
	})
	with("the server ends the command of a frozen client on time", plain, func(t *testing.T, template string) {
		cli, pid := idleRun(t, me, template, "--timeout", "40s", "--keep-on-failure")
		space := onlySpaceFrom(t, me, template)
		defer me.discard(t, space.ID)
		check(t, cli.cmd.Process.Signal(syscall.SIGSTOP))
		await.Until(t, "the command has ended", func() error {
			if _, err := os.Stat("/proc/" + pid); err == nil {
				return fmt.Errorf("process %s runs", pid)
			}
			return nil
		})
		check(t, cli.cmd.Process.Signal(syscall.SIGCONT))
		if cli.Expect(t, "timed out"); cli.Code() != wire.TimedOutCode {
			t.Errorf("it exited with %d", cli.Code())
		}
		wantText(t, me.Await(t, space.ID, wire.Running, "").Description, "its time ran out")
	})
	with("a start that never ends times out", rawTemplate("", "resources {\nmemory = 99999999\n}"), func(t *testing.T, template string) {
		wantExit(t, me.Command(t, "run", "-t", template, "--timeout", "1s", "--", "true"), wire.TimedOutCode, "timed out")
		wantNoSpaceFrom(t, me, template)
	})
	with("a kept space does not run the command late", rawTemplate("yurt {\nstartup = \"sleep 600\"\n}", ""), func(t *testing.T, template string) {
		wantExit(t, me.Command(t, "run", "-t", template, "--timeout", "1s", "--keep-on-failure", "--", "true"), wire.TimedOutCode, "timed out", "is kept")
		me.discard(t, onlySpaceFrom(t, me, template).ID)
	})
	with("a start that fails says why", rawTemplate("", "config {\ncommand = \"/bin/false\"\n}"), func(t *testing.T, template string) {
		wantExit(t, me.Command(t, "run", "-t", template, "--", "sleep", "600"), 255, "exited with code 1")
		wantNoSpaceFrom(t, me, template)
	})
	with("an interrupt is no failure to keep", plain, func(t *testing.T, template string) {
		cli, _ := idleRun(t, me, template, "--keep-on-failure")
		wantText(t, onlySpaceFrom(t, me, template).Description, "Throwaway")
		plan := must(me.PreviewRollout(t.Context(), wire.NewRollout{Kind: wire.RestartRollout, Template: template}))(t)
		if wantText(t, plan.Steps[0].Detail, "throwaway"); plan.Counts.Waiting > 0 {
			t.Errorf("a rollout would restart it: %+v", plan)
		}
		if check(t, cli.cmd.Process.Signal(syscall.SIGINT)); cli.Code() != 130 {
			t.Errorf("it exited with %d", cli.Code())
		}
		wantNoSpaceFrom(t, me, template)
	})
	with("plain REST", plain, func(t *testing.T, template string) {
		request := wire.Run{NewThrowaway: wire.NewThrowaway{Template: template}, Exec: wire.Exec{Command: []string{"sh", "-c", "cat; exit 4"}, Stdin: "in"}}
		if got := must(me.Run(t.Context(), request))(t); got.ExitCode != 4 || got.Stdout != "in" || got.Kept != "" || got.TimedOut {
			t.Errorf("got %+v", got)
		}
		wantNoSpaceFrom(t, me, template)

		request.Command = []string{"sleep", "600"}
		ctx, hangUp := context.WithCancel(t.Context())
		go func() { _, _ = me.Run(ctx, request) }()
		space := onlySpaceFrom(t, me, template)
		hangUp()
		awaitGone(t, me, space.ID)

		request.Timeout = "1s"
		if got := must(me.Run(t.Context(), request))(t); !got.TimedOut || got.ExitCode != wire.TimedOutCode {
			t.Errorf("got %+v, want a timeout", got)
		}
		request.Timeout = "10"
		_, err := me.Run(t.Context(), request)
		wantRefusal(t, err, 422, "timeout", "such as 90s")
		wantNoSpaceFrom(t, me, template)
	})
}

const volumesTemplate = `
volume "scratch" {
  type      = "host"
  plugin_id = "mkdir"
}
volume "mine" {
  type      = "host"
  plugin_id = "mkdir"
  scope     = "user"
}`

func TestRunOutlivesNeitherClientNorServer(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	withoutWarmShell(t, s)
	me, ctx := s.Admin, t.Context()
	gate := filepath.Join(t.TempDir(), "gate")
	startup := fmt.Sprintf("\nyurt {\nstartup = \"until test -e %s; do sleep 0.1; done\"\n}", gate)
	withVolumes, plain := me.NewTemplate(t, rawTemplate(volumesTemplate+startup, "")), me.NewTemplate(t, rawTemplate("", ""))

	// Nobody ever holds these two, as when the server dies before its answer arrives.
	unheld := must(me.BeginThrowaway(ctx, wire.NewThrowaway{Template: plain}))(t)
	protected := must(me.BeginThrowaway(ctx, wire.NewThrowaway{Template: plain}))(t)
	must(me.Edit(ctx, protected.Space.ID, wire.SpaceEdit{Protected: new(true)}))(t)
	lookalike := must(me.Create(ctx, wire.NewSpace{Name: "run-abcdefgh", Template: plain, Start: new(false)}, client.NoWait))(t)
	must(me.Edit(ctx, lookalike.ID, wire.SpaceEdit{Description: &unheld.Space.Description}))(t)
	_, err := s.NewUser(t, "member").EndThrowaway(ctx, unheld.ID, wire.RunFailed, client.NoWait)
	wantRefusal(t, err, 404)

	// This client rides out a restart of the server while its space starts.
	cli := inBackground(t, me.Command(t, "run", "-t", withVolumes, "--keep-on-failure", "--", "sh", "-c", "echo began; exec sleep 600"))
	space := me.Await(t, onlySpaceFrom(t, me, withVolumes).ID, wire.Starting, "Running the start-up script")
	s.Signal(t, syscall.SIGKILL)
	s.Start(t)
	check(t, os.WriteFile(gate, nil, 0o644))
	cli.Expect(t, "began")
	check(t, cli.cmd.Process.Kill())
	awaitGone(t, me, space.ID)
	awaitGone(t, me, unheld.Space.ID)

	if left, _, err := s.Nomad.HostVolumes().List(nil, nil); err != nil || len(left) != 1 {
		t.Errorf("Nomad has the volumes %+v (%v), want the user's alone", left, err)
	}
	for _, volume := range space.Volumes {
		if _, err := me.Volume(ctx, volume.Volume); (err == nil) != (volume.Name == "mine") {
			t.Errorf("reading volume %q: %v", volume.Name, err)
		}
	}
	if ended := must(me.EndThrowaway(ctx, protected.ID, wire.RunSucceeded, client.UntilSettled))(t); !ended.Kept || ended.Space == nil {
		t.Errorf("a protected throwaway became %+v", ended)
	}
	me.Await(t, lookalike.ID, wire.Stopped, "")
}
