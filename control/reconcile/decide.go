package reconcile

import (
	"fmt"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// facts is all that a decision may rest on.
type facts struct {
	now   time.Time
	space *model.Space
	// doubted says that someone may have claimed a warm space, unknown to this database. It is read only before a submission.
	doubted bool
	// rendered says that setup is that of the space's current run, not of an earlier one.
	rendered   bool
	renderedAt time.Time
	setup      render.Setup
	agent      agents.State
	// agentStarted is when an agent was last started through Nomad's exec API.
	agentStarted time.Time
	letDownSince time.Time // set if letDown
	// reserved says that a space which is not meant to run still counts as running in its owner's quota.
	reserved bool
	// closing is set while Yurt takes its own Nomad down: nothing may start.
	closing bool

	// outage is why Nomad could not be read. Nothing below is known then.
	outage         error
	reachableSince time.Time
	job            nomad.JobState
	// volumes parallels space.Volumes. It is read only when needsVolumes says so.
	volumes []nomad.VolumeState
	heldBy  []string // says which other spaces have them
}

// action is one effect. Each can be repeated without harm.
type action int

const (
	wait action = iota
	renderJob
	createVolume
	submitJob
	adoptJob // record a submission whose reply was lost
	runAgain // after a start that was let down or cut off
	startAgent
	handOver // tell the agent of a claimed space who owns it
	askToStop
	stopJob
	dropSecrets
	purgeJob
	deleteVolume
	forgetSpace
	vouch  // lift the doubt from a warm space that has no storage yet
	disown // forget a warm space that someone has claimed, and leave all of it in Nomad
	failRun
)

// step is what to do next, and what to show meanwhile.
type step struct {
	action action
	volume int // index into space.Volumes
	state  wire.State
	reason string
	// poll asks for another look soon, where no event tells of the change that is awaited.
	poll bool
}

// Agents started through Nomad's exec API get this long to connect before another try.
const agentStartInterval = 3 * time.Second

// decide compares what is wanted with what is there. It is a pure function.
func decide(f facts) step {
	switch {
	case f.claimedUnrecorded():
		return showing(f.space.State, "%s", f.space.Reason).doing(disown)
	case f.outage != nil:
		return decideBlind(f)
	case f.job.Foreign:
		return decideForeign(f)
	case f.space.Wanted == model.WantDeleted:
		return decideDelete(f)
	case f.space.Wanted == model.WantStopped:
		return decideStop(f)
	}
	next := decideStart(f)
	if limit, overdue := f.overdue(); overdue && next.state == wire.Starting && next.action != adoptJob {
		return failing("It did not start within %s. %s", limit, next.reason)
	}
	return next
}

// needsVolumes says whether a decision, given the job, depends on the state of the volumes.
func (f facts) needsVolumes() bool {
	if f.space.Wanted == model.WantDeleted {
		return f.job.Foreign || f.job.Quiet()
	}
	return f.space.Wanted == model.WantRunning && (f.waitsForVolume() || !f.submitted() && f.rendered && f.job.Quiet())
}

func (f facts) waitsForVolume() bool {
	return f.submitted() && strings.Contains(f.job.Unplaced, "volume")
}

func (f facts) submitted() bool { return f.space.SubmittedRun == f.space.Run }

// ended reports whether Nomad is known to run nothing of the space.
func (f facts) ended() bool { return f.outage == nil && (f.job.Foreign || f.job.Quiet()) }

func (f facts) wasReady() bool { return f.space.ReadyRun == f.space.Run }

// overdue counts from the render, which follows the end of the previous run. It leaves out
// time without Nomad and, if an agent has been there since, the limits of its scripts.
func (f facts) overdue() (limit time.Duration, overdue bool) {
	since, limit := model.Latest(f.renderedAt, f.reachableSince), f.setup.StartLimit()
	for _, script := range []protocol.Script{f.setup.Prepare(), f.setup.Startup()} {
		if script.Text != "" && f.agent.Since.After(since) {
			limit += script.Timeout
		}
	}
	return limit, f.rendered && !f.wasReady() && !f.agent.Connected && f.now.Sub(since) > limit
}

func showing(state wire.State, format string, args ...any) step {
	return step{state: state, reason: fmt.Sprintf(format, args...)}
}

func failing(format string, args ...any) step {
	return showing(wire.Failed, format, args...).doing(failRun)
}

func (s step) doing(action action) step { s.action = action; return s }
func (s step) polling() step            { s.poll = true; return s }
func (s step) on(volume int) step       { s.volume = volume; return s }

// decideBlind goes by the agent alone: an unreachable Nomad is no evidence about any job.
func decideBlind(f facts) step {
	state := f.space.State
	if f.space.Wanted == model.WantRunning {
		if next, known := decideByAgent(f, f.space.AllocID); known && f.submitted() {
			return next
		}
		state = wire.Starting
	}
	if state.Settled() {
		return showing(state, "%s", f.space.Reason)
	}
	return showing(state, "Waiting for Nomad: %v", f.outage)
}

// decideForeign leaves alone a job that has the space's ID but not Yurt's marks.
func decideForeign(f facts) step {
	switch f.space.Wanted {
	case model.WantRunning:
		return failing("Nomad has a job with this space's ID that Yurt did not submit")
	case model.WantDeleted:
		return decideDeleteVolumes(f)
	}
	return atRest(f)
}
