package reconcile

import (
	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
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
	case !wanted || f.agent.Since.After(f.reachableSince):
		return false // Yurt ended it, or saw it end
	}
	return f.job.Exists && f.job.Stopped && f.job.Run == f.space.Run || !f.job.Exists && f.submitted()
}
