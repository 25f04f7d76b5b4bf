package e2e

import (
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// BenchmarkWarmCreate takes turns between a create that claims a warm space and one that
// starts cold, each up to the end of its first command.
func BenchmarkWarmCreate(b *testing.B) {
	b.Run("local", func(b *testing.B) { benchmarkWarmCreate(b, sharedServer(b), "shell", values("memory", 1000)) })
	b.Run("cluster", func(b *testing.B) {
		s, _ := startOnCluster(b, nomadtest.Options{})
		template := s.Admin.NewTemplate(b, rawTemplate(`variable "tag" { default = "a" }`, "meta { tag = var.tag }"))
		benchmarkWarmCreate(b, s, template, values("tag", "b"))
	})
}

func benchmarkWarmCreate(b *testing.B, s *yurtServer, template string, notWarm wire.Values) {
	ctx, me, times := b.Context(), s.Admin, timings{}
	create := func(kind string, given wire.Values) {
		var space wire.Space
		keepWarm(b, me, template, 1)
		rest()
		times.measure(kind+"-first-command", func() {
			times.measure(kind+"-create", func() {
				space = must(me.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Variables: given}, client.UntilSettled))(b)
			})
			must(me.Exec(ctx, space.ID, wire.Exec{Command: []string{"true"}}))(b)
		})
		wantWarm(b, me, space, kind == "warm")
		must(me.Delete(ctx, space.ID, client.UntilSettled))(b)
	}
	for b.Loop() {
		create("warm", nil)
		create("cold", notWarm)
	}
	times.report(b)
}
