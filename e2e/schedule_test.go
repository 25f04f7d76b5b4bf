package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func (u *user) awaitSpace(t testing.TB, ref, what string, holds func(wire.Space) bool) (space wire.Space) {
	t.Helper()
	await.Until(t, what, func() (err error) {
		if space, err = u.Space(t.Context(), ref); err == nil && !holds(space) {
			err = fmt.Errorf("it is %s, with %+v and %+v", space.State, space.Timing, space.Schedule)
		}
		return err
	})
	return space
}

// openSSH runs OpenSSH, with no terminal, through this user's proxy.
func (u *user) openSSH(t testing.TB, space string, args ...string) *exec.Cmd {
	proxy := u.Command(t)
	options := []string{"-F", "none", "-o", "ProxyCommand=" + proxy.Path + " ssh --stdio %h", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"}
	cmd := exec.CommandContext(t.Context(), "ssh", slices.Concat(options, []string{space + ".yurt"}, args)...)
	cmd.Env = proxy.Env
	return cmd
}

func TestAnIdleSpaceWarnsStopsAndWakesWithItsFiles(t *testing.T) {
	t.Parallel()
	needs.Program(t, "ssh")
	me := sharedServer(t).NewUser(t, "admin")
	space := me.NewSpace(t, "shell")
	if !space.NextStop.IsZero() {
		t.Errorf("with no timeout it stops at %v", space.NextStop)
	}
	me.Sh(t, space.ID, "echo kept >~/file")
	terminal := onTerminal(t, me.Command(t, "terminal", space.Name))
	shell := onTerminal(t, me.Command(t, "ssh", space.Name))
	for _, screen := range []*running{terminal, shell} {
		screen.Answer(t, "", "echo $((6*7))=")
		screen.Expect(t, "42=")
	}
	wantText(t, me.CLI(t, "schedule", space.Name, "--idle-timeout", "10 seconds"), "10s", "Next stop")
	wantText(t, me.CLI(t, "list"), "NEXT STOP")

	terminal.Expect(t, "is idle and stops in 5s")
	terminal.Answer(t, "yurt hold", "")
	me.awaitSpace(t, space.ID, "a key withdraws the warning", func(s wire.Space) bool { return !s.IdleWarning && s.State == wire.Running })
	shell.Expect(t, "is idle and stops in 5s")
	shell.Expect(t, "is idle and stops in 5s")
	me.Await(t, space.ID, wire.Stopped, "idle for 10s")
	wantText(t, me.Timeline(t, space.ID), "Idle: it stops in 5s", "Stopped because it was idle for 10s")

	wantExit(t, me.openSSH(t, space.Name, "true"), 255, "reconnecting does not start it", "yurt start")
	wantExit(t, me.Command(t, "ssh", space.Name, "--no-start"), 255, "is stopped")
	_, err := me.server.Admin.Wake(t.Context(), space.ID, wire.Wake{})
	wantRefusal(t, err, http.StatusForbidden, "only its owner")
	me.CLI(t, "schedule", space.Name, "--idle-timeout", "off")
	if got := wantExit(t, me.Command(t, "ssh", space.Name, "--", "cat ~/file"), 0, "starting it"); got.Stdout != "kept\n" {
		t.Errorf("after yurt ssh started it: %+v", got)
	}

	me.Sh(t, space.ID, "echo again >>~/file")
	me.CLI(t, "stop", space.Name)
	if got := wantExit(t, me.openSSH(t, space.Name, "cat ~/file"), 0, "starting it"); got.Stdout != "kept\nagain\n" {
		t.Errorf("after OpenSSH started it: %+v", got)
	}
}

func TestATemplateBoundsItsSchedules(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate("yurt {\nmax_idle_timeout = \"4h\"\nmax_hold = \"6h\"\nstart_at = \"daily 8:30\"\n}", ""))
	space := me.NewSpace(t, template)
	for _, zone := range []string{"Asia/Kathmandu", "America/St_Johns"} {
		must(me.SetPreferences(ctx, wire.Preferences{Timezone: zone}))(t)
		next := must(me.Spaces(ctx, wire.SpaceQuery{}))(t)[0].NextStart
		if next.In(must(time.LoadLocation(zone))(t)).Format("15:04") != "08:30" {
			t.Errorf("in %s it next starts at %v", zone, next)
		}
	}
	_, err := me.EditSchedule(ctx, space.ID, wire.ScheduleEdit{IdleTimeout: new("off"), StartAt: new("someday 9")})
	wantRefusal(t, err, http.StatusUnprocessableEntity, "at most 4h", `"someday"`)
	_, err = me.Hold(ctx, space.ID, wire.Hold{Duration: "7h"})
	wantRefusal(t, err, http.StatusUnprocessableEntity, "at most 6h")
	stranger := me.server.NewUser(t, "member")
	_, err = stranger.Hold(ctx, space.ID, wire.Hold{})
	wantRefusal(t, err, http.StatusNotFound)
	_, err = stranger.SetUnusedPeriod(ctx, wire.UnusedPeriod{After: "1d"})
	wantRefusal(t, err, http.StatusForbidden)

	wantText(t, me.CLI(t, "hold", space.Name, "5h"), "is held until")
	if held := must(me.EditSchedule(ctx, space.ID, wire.ScheduleEdit{IdleTimeout: new("3h")}))(t); held.HeldUntil.IsZero() || !held.NextStop.Equal(held.HeldUntil) {
		t.Errorf("a held space has %+v", held.Timing)
	}

	stricter := rawTemplate("yurt {\nmax_idle_timeout = \"1h\"\n}", "")
	must(me.Import(ctx, template, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: stricter}}}))(t)
	wantText(t, me.CLI(t, "list", "--outdated"), "(outdated)", "NEXT START")
	must(me.Update(ctx, space.ID, wire.Update{}, client.UntilSettled))(t)
	me.awaitSpace(t, space.ID, "the new version's rules hold", func(s wire.Space) bool { return s.Schedule.IdleTimeout == "1h" && s.NextStart.IsZero() })
}

func TestAnUnusedSpaceIsOnlyFlagged(t *testing.T) {
	t.Parallel()
	me := startServer(t, localMode("raw_exec")).Admin
	space := me.NewSpace(t, "shell")
	me.CLI(t, "unused-after", "10s")
	me.awaitSpace(t, space.ID, "it is flagged", func(s wire.Space) bool { return s.Unused && s.State == wire.Running })
	wantText(t, me.CLI(t, "list", "--all", "--unused"), space.Name, "UNUSED SINCE")
	me.Sh(t, space.ID, "true")
	me.awaitSpace(t, space.ID, "use clears the flag", func(s wire.Space) bool { return !s.Unused })
	if listed := me.CLI(t, "list", "--unused"); strings.Contains(listed, space.Name) {
		t.Errorf("a used space is listed: %s", listed)
	}
}

func TestTheDashboardWarnsAndHolds(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	b := signedIn(t, me)
	b.Visit("/spaces/" + space.ID + "/schedule")
	b.Fill("Idle timeout", "30s")
	b.Fill("Start time", "Mon-Fri 8:30am")
	b.Press("Save schedule")
	b.See(".timing", "Next start")
	b.WantValue("Start time", "weekdays 08:30")

	b.Visit("/spaces/" + space.ID) // a terminal that is open, and untouched
	b.See("[role=alert]", "This space is idle")
	b.Press("Keep it running")
	held := me.awaitSpace(t, space.ID, "it is held", func(s wire.Space) bool { return !s.HeldUntil.IsZero() })
	if held.IdleWarning || held.State != wire.Running || !held.LastUsedAt.Equal(held.CreatedAt) {
		t.Errorf("it is %s, with %+v", held.State, held.Timing)
	}
	b.Visit("/spaces")
	b.See(".timing", "Stops if idle")
}

func TestAWarningStartsOverAfterAnOutage(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	me := s.Admin
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate(`yurt { idle_timeout = "10s" }`, "")))
	due := me.awaitSpace(t, space.ID, "it is warned", func(s wire.Space) bool { return s.IdleWarning }).NextStop
	s.Signal(t, syscall.SIGKILL)
	time.Sleep(time.Until(due)) // the outage lasts past the announced stop
	back := time.Now()
	s.Start(t)
	me.Await(t, space.ID, wire.Stopped, "idle")
	if timeline := me.Timeline(t, space.ID); strings.Count(timeline, "Idle: it stops") != 2 || time.Since(back) < 5*time.Second {
		t.Errorf("it stopped %v after the server's return:\n%s", time.Since(back), timeline)
	}
}
