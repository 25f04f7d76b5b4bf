package pools

import (
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
)

func TestWhatBecomesOfAWarmSpace(t *testing.T) {
	type situation struct {
		model.WarmSpace
		agent agents.State
	}
	type edit func(*situation)
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	doubted := func(s *situation) { s.Doubted = true }
	retired := func(s *situation) { s.Retired = true }
	outdated := func(s *situation) { s.Recipe.Digest = "old" }
	served := func(s *situation) { s.agent.Status.Phase = protocol.PhaseReady }
	restarted := func(s *situation) { s.Space.Run++ }
	away := func(ago time.Duration) edit {
		return func(s *situation) { s.agent, s.Space.State = agents.State{Since: now.Add(-ago)}, wire.Starting }
	}
	failed := func(why string) edit {
		return func(s *situation) { s.Space.Wanted, s.Space.Failure = model.WantStopped, why }
	}
	for rule, tc := range map[string]struct {
		given []edit
		want  string
	}{
		"a blip is waited out":                       {[]edit{away(10 * time.Second)}, "starting"},
		"a long absence is not":                      {[]edit{away(2 * time.Minute)}, "dead"},
		"a crash is the pool's failure":              {[]edit{failed("crashed")}, "dead"},
		"a drain is not":                             {[]edit{failed(model.WarmSpaceMoved)}, "outdated"},
		"nor is a node out of service":               {[]edit{retired, away(2 * time.Minute)}, "outdated"},
		"its agent lifts a doubt":                    {[]edit{doubted}, "warm, vouched"},
		"and so lets an outdated one go":             {[]edit{doubted, outdated}, "outdated, vouched"},
		"but not one that has served an owner":       {[]edit{doubted, outdated, served}, "leaving"},
		"nor that of a later run":                    {[]edit{doubted, restarted}, "leaving, unvouched"},
		"a doubted one is waited for":                {[]edit{doubted, away(10 * time.Second)}, "starting"},
		"it is not erased for being outdated":        {[]edit{doubted, outdated, away(time.Second)}, "leaving"},
		"nor for being silent":                       {[]edit{doubted, away(2 * time.Minute)}, "leaving"},
		"in the end it goes without its volumes":     {[]edit{doubted, away(time.Hour)}, "leaving, unvouched"},
		"and so is one that crashed in the meantime": {[]edit{doubted, failed("crashed"), away(0)}, "leaving, unvouched"},
	} {
		pool := &survey{Pool: model.Pool{Size: 1}}
		s := situation{agent: agents.State{Connected: true, AllocID: "a", Status: protocol.Status{Phase: protocol.PhaseWarm}}}
		s.Recipe.Digest = pool.inputs.Digest(nil)
		s.Space = &model.Space{Wanted: model.WantRunning, State: wire.Running, Run: 1, ReadyRun: 1, AllocID: "a"}
		for _, apply := range tc.given {
			apply(&s)
		}
		pool.sort(s.WarmSpace, s.agent, now)
		got := strings.Repeat("warm", len(pool.warm)) + strings.Repeat("starting", len(pool.starting)) + strings.Repeat("dead", len(pool.dead)) +
			strings.Repeat("outdated", len(pool.outdated)) + strings.Repeat("leaving", pool.leaving) +
			strings.Repeat(", vouched", len(pool.vouched)) + strings.Repeat(", unvouched", len(pool.unvouched))
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", rule, got, tc.want)
		}
	}
}
