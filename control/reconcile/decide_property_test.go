package reconcile

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// world is a model of one space and its Nomad, in which steps, people, crashes and
// Nomad's own progress interleave in any order. It fails the test at any harm done.
type world struct {
	facts
	*rapid.T
	volume      nomad.VolumeState
	creations   int
	renderedRun int
	down, gone  bool
}

func newWorld(t *rapid.T) *world {
	w := &world{T: t}
	w.now, w.setup.Wrapped = noon, rapid.Bool().Draw(t, "wrapped")
	w.space = &model.Space{OwnerID: new("ana"), Wanted: model.WantStopped, State: wire.Stopped, Reason: "New", Volumes: []model.Volume{{Scope: wire.PerSpace, Name: "home"}}}
	return w
}

func (w *world) observed() facts {
	f := w.facts
	f.rendered, f.reachableSince = w.renderedRun == w.space.Run, w.now
	if w.down {
		f.outage, f.job = nomad.ErrUnreachable, nomad.JobState{}
	} else if f.needsVolumes() {
		f.volumes = slices.Repeat([]nomad.VolumeState{w.volume}, len(w.space.Volumes))
	}
	return f
}

// step runs one pass. With recorded false, the server dies after the effect in Nomad.
func (w *world) step(recorded bool) {
	if w.gone {
		return
	}
	next := decide(w.observed())
	w.checkShown(next)
	w.space.State, w.space.Reason = next.state, next.reason
	if !w.down {
		w.space.AllocID = w.job.LiveAllocID()
	}
	w.affectNomad(next.action)
	if !recorded {
		return
	}
	switch next.action {
	case renderJob:
		w.renderedRun = w.space.Run
	case createVolume:
		w.space.Volumes[0].NomadID = "v"
	case submitJob, adoptJob:
		w.space.SubmittedRun = w.space.Run
	case deleteVolume:
		w.space.Volumes = nil
	case forgetSpace:
		w.gone = true
	case failRun:
		w.space.Wanted, w.space.Failure = model.WantStopped, next.reason
	}
}

func (w *world) checkShown(next step) {
	switch {
	case next.reason == "":
		w.Fatalf("state %s has no reason", next.state)
	case w.down && next.action != wait:
		w.Fatalf("action %d was taken without evidence", next.action)
	case next.state == wire.Stopped && w.job.Live > 0:
		w.Fatal("shown as stopped while it runs")
	case next.state == wire.Running && !w.agent.Connected && w.now.Sub(w.agent.Since) >= agents.Grace:
		w.Fatal("shown as running while it cannot be used")
	}
}

func (w *world) affectNomad(action action) {
	switch action {
	case createVolume:
		if !w.volume.Exists {
			w.volume.Exists, w.creations = true, w.creations+1
		}
		if w.creations > 1 {
			w.Fatal("a volume was created twice")
		}
	case submitJob:
		if w.job.Live > 0 || w.volume.Claimed || !w.volume.Exists {
			w.Fatalf("submitted beside a writer, or without a volume: %+v %+v", w.job, w.volume)
		}
		w.job = nomad.JobState{Exists: true, Run: w.space.Run, Scheduling: true}
	case startAgent:
		w.connectAgent()
	case stopJob:
		w.job.Stopped, w.job.Scheduling = true, true
	case purgeJob:
		if !w.job.Stopped || w.job.Scheduling || w.job.Live > 0 {
			w.Fatalf("purged a job that is not quiet: %+v", w.job)
		}
		w.job = nomad.JobState{}
	case deleteVolume:
		if w.space.Wanted != model.WantDeleted || w.volume.Claimed || w.job.Exists {
			w.Fatalf("erased a volume unasked or in use: %+v %+v", w.job, w.volume)
		}
		w.volume.Exists = false
	case forgetSpace:
		if w.job.Exists || w.volume.Exists {
			w.Fatal("forgot a space that Nomad still holds")
		}
	}
}

func (w *world) connectAgent() {
	w.agent = agents.State{Connected: true, AllocID: w.job.Alloc.ID, Status: protocol.Status{Phase: protocol.PhaseReady}}
}

// advance lets Nomad do the next thing that it has to do.
func (w *world) advance() {
	w.now = w.now.Add(time.Second)
	switch {
	case w.job.Scheduling:
		if w.job.Scheduling = false; !w.job.Stopped {
			w.job.Alloc = &nomad.Alloc{ID: w.now.String(), Current: true, Live: true, Phase: nomad.AllocRunning}
			w.job.Live, w.volume.Claimed = 1, true
		}
	case w.job.Live > 0 && w.job.Stopped:
		w.endAlloc(nomad.AllocLeaving)
	case w.job.Live > 0 && w.setup.Wrapped:
		w.connectAgent()
	case w.job.Live == 0:
		w.volume.Claimed = false
	}
}

func (w *world) endAlloc(phase nomad.AllocPhase) {
	if w.job.Live > 0 {
		w.job.Live, w.job.Alloc.Live, w.job.Alloc.Phase, w.agent = 0, false, phase, agents.State{Since: w.now}
	}
}

func TestAnyInterleavingIsSafeAndSettles(t *testing.T) {
	goals := []model.Goal{model.WantRunning, model.WantRunning, model.WantRunning, model.WantStopped, model.WantDeleted}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		moves := []func(){
			func() { w.step(true) }, func() { w.step(true) }, func() { w.step(true) }, func() { w.step(false) },
			w.advance, w.advance,
			func() { w.down = rapid.IntRange(0, 3).Draw(t, "outage") == 0 },
			func() { w.endAlloc(nomad.AllocEnded) },
			func() { w.job.Stopped = w.job.Exists },
			func() {
				if w.space.Wanted != model.WantDeleted {
					w.space.Want(rapid.SampledFrom(goals).Draw(t, "goal"))
				}
			},
		}
		w.space.Want(model.WantRunning)
		for _, move := range rapid.SliceOfN(rapid.IntRange(0, len(moves)-1), 20, 200).Draw(t, "moves") {
			moves[move]()
		}

		w.down = false
		for range 20 {
			w.step(true)
			w.advance()
		}
		settled := map[model.Goal]bool{
			model.WantRunning: w.space.State == wire.Running && w.job.Live == 1,
			model.WantStopped: w.space.State.Settled() && w.space.State != wire.Running && w.job.Quiet(),
			model.WantDeleted: w.gone,
		}
		if !settled[w.space.Wanted] {
			t.Fatalf("wanted %s, but it stays %s: %s", w.space.Wanted, w.space.State, w.space.Reason)
		}
	})
}
