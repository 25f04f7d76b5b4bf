package e2e

import (
	"slices"
	"testing"
	"time"
)

// benchFailover times from kill -9 until a terminal answers again, and until the operations under way have finished.
func benchFailover(b *testing.B, t *table) {
	p, times := startPair(b), timings{}
	for range 3 {
		p.killUnderLoad(b, times, "leader")
		p.killUnderLoad(b, times, "follower")
	}
	for name, samples := range times {
		if worst := slices.Max(samples); worst > 10*time.Second {
			b.Errorf("%s took %v", name, worst)
		}
	}
	for _, what := range [][2]string{{"terminal", "a terminal answers again"}, {"operations", "starts and stops have finished"}} {
		t.add(row{
			measure: "The leader of two servers is killed: " + what[1], figure: inMilliseconds(times["leader-"+what[0]]),
			beside: "the other is", baseline: inMilliseconds(times["follower-"+what[0]]),
		})
	}
}
