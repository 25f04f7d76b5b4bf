package e2e

import (
	"path/filepath"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func TestAnOlderBackupUndoesNothingThatHappenedSince(t *testing.T) {
	t.Parallel()
	s, _ := startOnCluster(t, nomadtest.Options{})
	ctx, me := t.Context(), s.Admin
	template := me.NewTemplate(t, homeByPath)
	started, restarted, stopped := me.NewSpace(t, template), me.NewSpace(t, template), me.NewSpace(t, template)
	must(me.Stop(ctx, started.ID, client.UntilSettled))(t)
	backup := filepath.Join(t.TempDir(), "yurt.tar.gz")
	s.AdminCommand(t, "backup", backup)

	agents := map[string]string{}
	for _, space := range []wire.Space{started, restarted, stopped} {
		must(me.Restart(ctx, space.ID, client.UntilSettled))(t)
		agents[space.ID] = me.agentOf(t, space.ID)
	}
	must(me.Stop(ctx, stopped.ID, client.UntilSettled))(t)
	s.restoreAfresh(t, backup, "--keep-tokens")

	me.Await(t, stopped.ID, wire.Stopped, "Stopped since the backup")
	me.wantAgent(t, started.ID, agents[started.ID])
	me.wantAgent(t, restarted.ID, agents[restarted.ID])
	if running := must(me.Quota(ctx, me.Name))(t).Used.Running; running != 2 {
		t.Errorf("%d spaces count as running, want 2", running)
	}
	must(me.Restart(ctx, restarted.ID, client.UntilSettled))(t)
	if me.agentOf(t, restarted.ID) == agents[restarted.ID] {
		t.Error("a restart was taken for the run that Nomad had already")
	}
}
