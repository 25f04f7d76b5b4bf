package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/local"
)

func TestPlacement(t *testing.T) {
	t.Parallel()
	s := startOnTwoNodes(t, twoNodeOptions{NodePolicy: "--nodes"})
	me, ctx := s.Admin, t.Context()
	pinned := func(template, node string) wire.Space {
		space := must(me.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Start: new(false)}, client.NoWait))(t)
		t.Cleanup(func() { me.discard(t, space.ID) })
		me.CLI(t, "pin", space.Name, node)
		return space
	}
	wantRestartOn := func(space wire.Space, node string) {
		t.Helper()
		if got := must(me.Restart(ctx, space.ID, client.UntilSettled))(t); got.State != wire.Running || got.Node != node {
			t.Fatalf("it is %s on %q (%s), want it running on %s", got.State, got.Node, got.Reason, node)
		}
	}

	// A host volume is made where its space is pinned, and then holds it there.
	rooted := pinned(me.NewTemplate(t, rawTemplate("volume \"home\" {\ntype = \"host\"\nplugin_id = \"mkdir\"\n}", "resources {\ncpu = 5000\nmemory = 1024\n}")), local.NodeName)
	wantRestartOn(rooted, local.NodeName)
	_, err := me.Pin(ctx, rooted.ID, "second")
	wantRefusal(t, err, 409, `host volume "home" is on another node`)
	_, err = me.Pin(ctx, rooted.ID, "absent")
	wantRefusal(t, err, 404, "absent")

	// Nomad would rather pack a space onto the fuller node.
	space := pinned(me.NewTemplate(t, rawTemplate("variable \"n\" {\ndefault = 1\n}", "meta {\nn = var.n\n}")), "second")
	wantRestartOn(space, "second")
	me.CLI(t, "unpin", space.Name)
	wantRestartOn(space, "second")

	me.Sh(t, space.ID, "touch same-allocation")
	t.Run("dashboard", func(t *testing.T) {
		b := signedIn(t, s.NewUser(t, "admin"))
		b.Visit("/spaces/" + space.ID + "/settings")
		b.Press("Pin")
		b.See("main", "Unpin from second")
		b.Audit("space-pinned")
	})
	wantExit(t, me.Command(t, "pin", space.Name, local.NodeName), 0, "runs on second until its next start")
	if plan := must(me.PreviewUpdate(ctx, space.ID, wire.Update{Variables: values("n", 2)}))(t); plan.JobDiff == "" || strings.Contains(plan.JobDiff, "node.unique") {
		t.Errorf("the preview shows:\n%s", plan.JobDiff)
	}
	me.Sh(t, space.ID, "test -e same-allocation")
	wantRestartOn(space, local.NodeName)

	must(me.Pin(ctx, space.ID, s.Second.ID))(t)
	must(s.Nomad.Nodes().ToggleEligibility(s.Second.ID, false, nil))(t)
	must(me.Restart(ctx, space.ID, client.NoWait))(t)
	me.Await(t, space.ID, wire.Starting, "node second: the node that it is pinned to is down, out of service")
	must(me.Unpin(ctx, space.ID))(t)
	if got := me.Await(t, space.ID, wire.Running, ""); got.Node != local.NodeName {
		t.Errorf("once unpinned, it runs on %q", got.Node)
	}

	t.Log("a drain goes by where a space runs, and by its pin as it is now")
	must(me.SetInService(ctx, "second", true))(t)
	must(me.Pin(ctx, space.ID, "second"))(t)
	wantAffected(t, must(me.NodeImpact(ctx, "second"))(t).Stranded, nil)
	wantRestartOn(space, "second")
	must(me.Unpin(ctx, space.ID))(t)
	wantAffected(t, must(me.NodeImpact(ctx, "second"))(t).Moving, map[string]string{space.ID: "has no volume"})
	must(me.SetInService(ctx, local.NodeName, false))(t)
	must(me.Pin(ctx, space.ID, local.NodeName))(t)
	wantAffected(t, must(me.NodeImpact(ctx, "second"))(t).Stranded, map[string]string{space.ID: "node local does not take it"})

	t.Log("warm spaces are no part of it, and leave a node that takes no more")
	pooled := me.NewTemplate(t, pooledTemplate(""))
	keepWarm(t, me, pooled, 1)
	must(me.SetInService(ctx, local.NodeName, true))(t)
	impact := must(me.Drain(ctx, "second", wire.Drain{}))(t)
	if len(impact.Moving) != 1 || len(impact.Stranded)+len(impact.Volumes) > 0 {
		t.Errorf("got %+v, want only the pinned space to move", impact)
	}
	me.AwaitOn(t, space.ID, local.NodeName, "default")
	awaitWarm(t, me, pooled, 1)
	me.AwaitNode(t, "second", wire.NodeOutOfService)
	must(me.SetInService(ctx, "second", true))(t)
	must(s.Nomad.Nodes().ToggleEligibility(me.AwaitNode(t, local.NodeName, wire.NodeInService).ID, false, nil))(t)
	await.Until(t, "the pool has moved", func() error {
		if there := must(me.Node(ctx, "second"))(t).Spaces; len(there) != 1 {
			return fmt.Errorf("the other node has %+v", there)
		}
		return nil
	})
	awaitWarm(t, me, pooled, 1)
	keepWarm(t, me, pooled, 0)
}
