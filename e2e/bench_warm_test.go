package e2e

import (
	"net"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func benchWarmLocal(b *testing.B, t *table) { benchWarm(b, t, "local mode", sharedServer(b), "shell") }

func benchWarmCluster(b *testing.B, t *table) {
	s, _ := startOnCluster(b, nomadtest.Options{})
	benchWarm(b, t, "on a cluster", s, s.Admin.NewTemplate(b, rawTemplate("", "")))
}

// benchWarm takes turns between a create that claims a warm space, up to the end of its first command, and a bare job.
func benchWarm(b *testing.B, t *table, where string, s *yurtServer, template string) {
	ctx, me, times := b.Context(), s.Admin, timings{}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(b)
	defer listener.Close()
	model := me.NewSpace(b, template)
	bare := agentless(b, s, model, listener)
	must(me.Stop(ctx, model.ID, client.UntilSettled))(b)
	for range startRounds {
		var space wire.Space
		keepWarm(b, me, template, 1)
		runBare(b, s.Nomad, bare, listener, times)
		rest()
		times.measure("warm", func() {
			space = must(me.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template}, client.UntilSettled))(b)
			must(me.Exec(ctx, space.ID, wire.Exec{Command: []string{"true"}}))(b)
		})
		wantWarm(b, me, space, true)
		must(me.Delete(ctx, space.ID, client.UntilSettled))(b)
	}
	t.add(row{"Create to first command, warm, " + where, inMilliseconds(times["warm"]), "a bare job", inMilliseconds(times["bare-start"]), "25 ms, 0.15 ×", ""})
}
