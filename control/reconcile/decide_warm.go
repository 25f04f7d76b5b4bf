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

// claimedUnrecorded reports whether a space that has no owner on record has had one for certain,
// which only a database that went back in time can bring about.
func (f facts) claimedUnrecorded() bool {
	status := f.agent.Status
	served := f.agent.Connected && status.Prepared && (status.Phase == protocol.PhaseStarting || status.Phase == protocol.PhaseReady)
	return f.space.OwnerID == nil && (served || f.job.Exists && f.job.Run > f.space.Run)
}

// decideDoubted is for a doubted space that has no job running. A new agent would vouch for whatever is on its volumes.
func decideDoubted(f facts) step {
	for i, volume := range f.volumes {
		if volume.Exists && f.space.Volumes[i].Scope == wire.PerSpace {
			return failing("Its volumes may have been used since they were made")
		}
	}
	return showing(wire.Starting, "%s", f.space.Reason).doing(vouch)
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
