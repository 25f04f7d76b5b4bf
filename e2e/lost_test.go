package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// awaitsVariable, in the place of a task's "env {", keeps it from starting until Nomad has that variable.
const awaitsVariable = `template {
  data        = "{{ with nomadVar \"nomad/jobs\" }}{{ .go }}{{ end }}"
  destination = "local/awaited"
}
env {`

// Nomad calls these allocations lost, and would put others in their place.
func TestANodeIsCutOffWhileSpacesStartAndStop(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{Impatient: true})
	ctx, me := t.Context(), s.Admin
	starting := me.BeginSpace(t, me.NewTemplate(t, strings.Replace(homeByPath, "env {", awaitsVariable, 1)))
	stopping := me.NewSpace(t, me.NewTemplate(t, homeByPath))
	me.Await(t, starting.ID, wire.Starting, "Starting on node local")

	check(t, cluster.StopClient(ctx))
	t.Cleanup(func() { check(t, cluster.Start(context.Background())) })
	must(me.Stop(ctx, stopping.ID, client.NoWait))(t)
	me.Await(t, starting.ID, wire.Starting, "may still be running it")
	me.Await(t, stopping.ID, wire.Stopping, "may still be running it")
	wantText(t, me.AwaitFindings(t, wire.SilentNode)[0].Detail, starting.Name, stopping.Name)

	check(t, cluster.Start(ctx))
	me.Await(t, stopping.ID, wire.Stopped, "")
	_, _, err := s.Nomad.Variables().Create(&api.Variable{Path: "nomad/jobs", Items: api.VariableItems{"go": "on"}}, &api.WriteOptions{Namespace: inSpaces.Namespace})
	check(t, err)
	me.Await(t, starting.ID, wire.Running, "Ready")
	me.AwaitFindings(t)
}

func TestAHoldOutlastsNomadsMemory(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{Impatient: true})
	ctx, me := t.Context(), s.Admin
	space := me.BeginSpace(t, me.NewTemplate(t, strings.Replace(homeByPath, "env {", awaitsVariable, 1)))
	me.Await(t, space.ID, wire.Starting, "Starting on node local")
	check(t, cluster.StopClient(ctx))
	t.Cleanup(func() { check(t, cluster.Start(context.Background())) })
	me.Await(t, space.ID, wire.Starting, "may still be running it")
	await.Until(t, "Nomad has forgotten the allocation", func() error {
		allocs, _, err := s.Nomad.Allocations().List(inSpaces)
		if len(allocs) > 0 {
			return errors.Join(errors.New("it is listed"), s.Nomad.System().GarbageCollect())
		}
		return err
	})

	must(me.Stop(ctx, space.ID, client.NoWait))(t)
	me.Await(t, space.ID, wire.Stopping, "may still be running it")
	finding := me.AwaitFindings(t, wire.SilentNode)[0]
	wantText(t, finding.Remedy, "Nomad has forgotten")
	check(t, me.Fix(ctx, finding.ID, wire.Fix{}))
	me.Await(t, space.ID, wire.Stopped, "")
}

func TestAHoldKeepsOtherSpacesOffItsVolume(t *testing.T) {
	t.Parallel()
	s := startOnTwoNodes(t, twoNodeOptions{Nomad: nomadtest.Options{CSI: true, Impatient: true}, NodePolicy: "--nodes", MorePolicy: toolsReadable})
	ctx, me := t.Context(), s.Admin
	perUser := strings.Replace(onPluginHCL, "plugin_id", "scope = \"user\"\nplugin_id", 1)
	me.CLI(t, "node", "disable", "local")
	held := me.BeginSpace(t, me.NewTemplate(t, strings.Replace(perUser, "env {", awaitsVariable, 1)))
	me.Await(t, held.ID, wire.Starting, "Starting on node second")
	me.CLI(t, "node", "enable", "local")
	check(t, s.Second.Stop(ctx))
	defer func() { check(t, s.Second.Start(ctx)) }()
	me.Await(t, held.ID, wire.Starting, "may still be running it")
	if job, _, err := s.Nomad.Jobs().Info(held.Job.ID, inSpaces); err != nil || !*job.Stop {
		t.Errorf("Nomad is free to run a second copy on the other node (%v)", err)
	}

	must(me.Delete(ctx, held.ID, client.NoWait))(t) // which lets go of the volume at once
	other := me.BeginSpace(t, me.NewTemplate(t, perUser))
	me.Await(t, other.ID, wire.Starting, held.Name+"@admin may still be writing to it on node second")
}
