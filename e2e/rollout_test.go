package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

// fleetOf makes running spaces with these names, by which a rollout takes them in order.
func fleetOf(t *testing.T, me *user, template string, names ...string) (fleet []wire.Space) {
	t.Helper()
	for _, name := range names {
		space := must(me.Create(t.Context(), wire.NewSpace{Name: name, Template: template}, client.NoWait))(t)
		t.Cleanup(func() { me.discard(t, space.ID) })
		fleet = append(fleet, space)
	}
	for i, space := range fleet {
		fleet[i] = me.Await(t, space.ID, wire.Running, "")
	}
	return fleet
}

func publishVersion(t *testing.T, admin *user, template, hcl string) {
	t.Helper()
	must(admin.Import(t.Context(), template, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: hcl}}}))(t)
}

const scratchVolume = "volume \"scratch\" {\ntype = \"host\"\n}"

func TestARolloutHaltsResumesAndLeavesStoppedSpacesStopped(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, owner, admin := t.Context(), s.NewUser(t, "admin"), s.NewUser(t, "admin")
	template := admin.NewTemplate(t, rawTemplate("", ""))
	fleet := fleetOf(t, owner, template, "a", "b", "c", "d")
	must(owner.Stop(ctx, "d", client.UntilSettled))(t)
	// It runs, but a start-up script that fails is a failure of the update all the same.
	publishVersion(t, admin, template, rawTemplate(`yurt { startup = "test $YURT_SPACE != b" }`, ""))

	wantExit(t, admin.Command(t, "rollout", "update", "--template", template), 1, "Will be updated and restarted", "stay stopped", "--yes")
	if owner.Await(t, "a", wire.Running, "").Version != 1 {
		t.Fatal("the preview updated a space")
	}
	halted := wantExit(t, admin.Command(t, "rollout", "update", "--template", template, "--at-once", "1", "--yes"), 1, "halted: 1 space failed")
	wantText(t, halted.Stdout, "1 done, 1 failed, 2 waiting")
	id := strings.Fields(halted.Stdout)[1]
	if must(owner.Space(ctx, "c"))(t).Version != 1 {
		t.Error("the rollout went on past the failure")
	}
	wantText(t, admin.CLI(t, "rollout", "restart", fleet[2].ID, "--dry-run"), "Rollout "+id+" is not done with it")

	wantExit(t, admin.Command(t, "rollout", "resume", id), 1, "finished with 3 done, 1 failed")
	for name, state := range map[string]wire.State{"a": wire.Running, "c": wire.Running, "d": wire.Stopped} {
		if space := must(owner.Space(ctx, name))(t); space.State != state || space.Version != 2 {
			t.Errorf("space %s is %s on version %d, want %s on 2", name, space.State, space.Version, state)
		}
		wantRequests(t, owner, name, admin, "Update requested, from version 1 to 2")
	}
	wantText(t, admin.CLI(t, "rollout", "list"), id, "finished", "of template "+template)
	wantText(t, admin.CLI(t, "rollout", "update", "--owner", owner.Name), "It is up to date")
}

// wantRequests fails the test unless a space's timeline has exactly these lines, newest first, in someone's name.
func wantRequests(t *testing.T, owner *user, ref string, by *user, want ...string) {
	t.Helper()
	var got []string
	for _, event := range must(owner.Events(t.Context(), ref))(t) {
		if event.Actor == by.Name {
			got = append(got, event.Message)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("space %s has %q from %s, want %q", ref, got, by.Name, want)
	}
}

func TestARolloutRefusesWhatWasNotMeant(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, admin, member := t.Context(), s.NewUser(t, "admin"), s.NewUser(t, "member")
	template := admin.NewTemplate(t, rawTemplate("", ""))
	fleetOf(t, admin, template, "a")
	for cause, refused := range map[string]struct {
		request wire.NewRollout
		status  int
	}{
		"all":                  {wire.NewRollout{Template: " "}, 422},
		"at_once":              {wire.NewRollout{Template: template, AtOnce: 51}, 422},
		`template "absent"`:    {wire.NewRollout{Template: "absent"}, 404},
		`user "absent"`:        {wire.NewRollout{Owner: "absent"}, 404},
		`space "absent"`:       {wire.NewRollout{Spaces: []string{"a", "absent"}}, 404},
		"no space to update":   {wire.NewRollout{Template: template}, 409},
		"changed since the pr": {wire.NewRollout{Template: template, Expect: "other"}, 409},
	} {
		refused.request.Kind = wire.UpdateRollout
		_, err := admin.StartRollout(ctx, refused.request, client.NoWait)
		wantRefusal(t, err, refused.status, cause)
	}
	_, err := member.StartRollout(ctx, wire.NewRollout{Kind: wire.RestartRollout, Template: template}, client.NoWait)
	wantRefusal(t, err, 403)
	_, err = member.Rollouts(ctx)
	wantRefusal(t, err, 403)

	publishVersion(t, admin, template, rawTemplate(`variable "needed" { type = string }`, ""))
	wantText(t, admin.CLI(t, "rollout", "update", "--template", template, "--outdated"), "skipped", "cannot be updated", "needed")
}

func TestARolloutSurvivesKillsAndDoesNoSpaceTwice(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	ctx, owner, admin := t.Context(), s.Admin, s.NewUser(t, "admin")
	starts := t.TempDir() + "/starts"
	counting := rawTemplate("", taskCommand("echo >> "+starts+"; exec sleep 9999"))
	template := admin.NewTemplate(t, counting)
	fleet := fleetOf(t, owner, template, "a", "b", "c", "d")
	publishVersion(t, admin, template, "# The second version.\n"+counting)

	for _, kind := range []wire.RolloutKind{wire.RestartRollout, wire.UpdateRollout} {
		rollout := must(admin.StartRollout(ctx, wire.NewRollout{Kind: kind, All: true, AtOnce: 2}, client.NoWait))(t)
		for _, done := range []int{0, 1} {
			await.Until(t, "the rollout gets on", func() error {
				counts := must(admin.Rollout(ctx, rollout.ID, client.NoWait))(t).Counts
				if counts.Working > 2 {
					t.Fatalf("more than two at a time: %s", counts)
				}
				if counts.Done < done {
					return fmt.Errorf("it has %s", counts)
				}
				return nil
			})
			s.Signal(t, syscall.SIGKILL)
			s.Start(t)
		}
		wantText(t, admin.CLI(t, "rollout", "watch", rollout.ID), "finished", "4 done")
	}
	for _, space := range fleet {
		wantRequests(t, owner, space.ID, admin, "Update requested, from version 1 to 2", "Restart requested")
	}
	await.Until(t, "each space has started three times", func() error {
		if got := len(must(os.ReadFile(starts))(t)); got != 3*len(fleet) {
			return fmt.Errorf("there were %d starts", got)
		}
		return nil
	})
}

func TestANewRolloutMendsWhatACancelledOneLeftWaiting(t *testing.T) {
	t.Parallel()
	ctx, admin := t.Context(), sharedServer(t).NewUser(t, "admin")
	template := admin.NewTemplate(t, rawTemplate("", ""))
	space, update := fleetOf(t, admin, template, "api")[0], wire.NewRollout{Kind: wire.UpdateRollout, Template: template}
	publishVersion(t, admin, template, rawTemplate("", "resources {\nmemory = 99999999\n}"))
	stuck := must(admin.StartRollout(ctx, update, client.NoWait))(t)
	admin.Await(t, space.ID, wire.Starting, "memory")
	admin.CLI(t, "rollout", "cancel", stuck.ID)

	publishVersion(t, admin, template, rawTemplate("# mended", ""))
	if mend := must(admin.StartRollout(ctx, update, client.UntilSettled))(t); mend.Counts.Done != 1 {
		t.Errorf("the second rollout has %s", mend.Counts)
	}
	wantText(t, must(admin.Rollout(ctx, stuck.ID, client.NoWait))(t).Steps[0].Detail, "took it over")
}

func TestRolloutsInTheBrowser(t *testing.T) {
	t.Parallel()
	admin := sharedServer(t).NewUser(t, "admin")
	template := admin.NewTemplate(t, rawTemplate(scratchVolume, ""))
	fleetOf(t, admin, template, "api", "blog", "docs")
	publishVersion(t, admin, template, rawTemplate(`yurt { startup = "test $YURT_SPACE != blog" }`, ""))

	b := signedIn(t, admin)
	b.Tolerate("404")
	b.Press("Rollouts")
	b.Press("New rollout")
	b.Fill("Template", template)
	b.Fill("Spaces at a time", "1")
	b.Fill("Only these spaces", "absent")
	b.Press("Preview")
	b.See(".notice", `no space "absent"`)
	b.WantValue("Template", template)
	b.Audit("rollout-new")
	b.Fill("Only these spaces", "")
	b.Press("Preview")
	b.See(".notice", "3 spaces would have a volume detached")
	b.Audit("rollout-preview")
	b.Press("Update 3 spaces")
	b.See(".notice", "It has halted: 1 space failed")
	b.Audit("rollout-halted")
	b.Press("Cancel the rest")
	b.See("main", "1 done, 1 failed, 1 skipped")
	if must(admin.Space(t.Context(), "docs"))(t).Version != 1 {
		t.Error("a cancelled rollout went on")
	}
	b.Press("Rollouts")
	b.See("td", "Cancelled")
	b.Audit("rollouts")
}
