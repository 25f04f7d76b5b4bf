package reconcile

import (
	"cmp"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// decideWarm is for an agent that waits for an owner. Nobody is there to repair a failed prepare script.
func decideWarm(f facts) step {
	switch {
	case f.space.OwnerID != nil:
		return showing(wire.Starting, "%s", f.setup.StartingUp()).doing(handOver).polling()
	case f.agent.Status.Problem != "":
		return failing("%s", f.agent.Status.Problem)
	}
	return showing(wire.Running, "Warm")
}

// handingOver reports whether a space was just claimed and its agent is there, which is all that matters until it is ready.
func (f facts) handingOver() bool {
	return f.setup.Claimed && f.space.Wanted == model.WantRunning && f.rendered && !f.wasReady() &&
		f.agent.Connected && f.agent.AllocID == f.space.AllocID
}

// claimedUnrecorded reports whether a space that has no owner on record shows signs of having had
// one, as after an older database is restored. Its volumes may then hold someone's work.
func (f facts) claimedUnrecorded() bool {
	status, wanted := f.agent.Status, f.space.Wanted == model.WantRunning
	switch {
	case f.space.OwnerID != nil:
		return false
	case f.job.Exists && f.job.Run > f.space.Run:
		return true
	case f.agent.Connected:
		return status.Prepared && (status.Phase == protocol.PhaseStarting || status.Phase == protocol.PhaseReady)
	case f.outage != nil || f.job.Foreign:
		return false
	case !wanted || f.agent.Since.After(f.reachableSince):
		return false // Yurt ended it, or saw it end
	}
	return f.job.Exists && f.job.Stopped && f.job.Run == f.space.Run || !f.job.Exists && f.submitted()
}

// warmSpaceMoves reports whether a warm space is leaving the allocation that it was prepared in, or has.
func (f facts) warmSpaceMoves(alloc *nomad.Alloc) bool {
	return f.space.OwnerID == nil && f.wasReady() && (alloc.Phase == nomad.AllocLeaving || alloc.ID != f.space.AllocID)
}

// justPrepared reports whether the prepare script of the space's current run has succeeded. An agent says
// so also if it had no script, and that of an earlier run speaks of volumes that may have been replaced.
func (f facts) justPrepared() bool {
	return f.agent.Connected && f.agent.Status.Prepared && f.agent.AllocID == cmp.Or(f.job.LiveAllocID(), f.space.AllocID) &&
		f.space.Wanted == model.WantRunning && f.submitted() && f.setup.Settings.Prepare.Text != ""
}
