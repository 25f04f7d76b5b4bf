package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/nomad"
)

const untilConfirmed = "It waits until the node returns, or an admin confirms with the doctor that it is gone"

func decideStop(f facts) step {
	next, busy := windDown(f, wire.Stopping)
	switch {
	case !busy && len(f.space.SecretPaths) > 0:
		return atRest(f).doing(dropSecrets)
	case !busy:
		return atRest(f)
	case f.space.Failure != "":
		next.state, next.reason = wire.Failed, f.space.Failure
	}
	return next
}

func atRest(f facts) step {
	switch {
	case f.space.Failure != "":
		return showing(wire.Failed, "%s", f.space.Failure)
	case f.space.State == wire.Stopped && !f.space.IsRetrying():
		return showing(wire.Stopped, "%s", f.space.Reason)
	}
	return showing(wire.Stopped, "%s", cmp.Or(f.space.StopReason, "Stopped on request"))
}

// windDown ends whatever runs of the job, and reports whether any of that is left to do.
func windDown(f facts, state wire.State) (next step, busy bool) {
	switch {
	case f.job.Quiet():
		return step{}, false
	case f.shutdownScriptDue() && f.agent.Connected && f.agent.Status.Phase != protocol.PhaseStopped:
		return showing(state, "Running the shutdown script").doing(askToStop).polling(), true
	case f.shutdownScriptDue() && f.agentJustLeft():
		return showing(state, "Waiting for its agent, to run the shutdown script").polling(), true
	case !f.job.Stopped:
		return showing(state, "Stopping its job").doing(stopJob), true
	case len(f.job.OutOfContact) > 0:
		node := slices.Min(slices.Collect(maps.Values(f.job.OutOfContact)))
		return showing(state, "Node %s is out of contact, and may still be running it. %s", node, untilConfirmed), true
	}
	return showing(state, "Stopping its job"), true
}

// shutdownScriptDue holds the limit here too, since a space could decline to answer.
func (f facts) shutdownScriptDue() bool {
	script := f.setup.Shutdown()
	return !f.job.Stopped && script.Text != "" && f.now.Sub(f.space.WantedAt) < script.Timeout+agents.Grace
}

// agentJustLeft reports what may be no more than a blip, or a restart of the server.
func (f facts) agentJustLeft() bool {
	return f.job.Alloc != nil && f.job.Alloc.Phase == nomad.AllocRunning && !f.agent.Connected && f.now.Sub(f.agent.Since) < agents.Grace
}

// decideDelete keeps to the only safe order. Purging a job that is not quiet can crash
// Nomad, and deleting a claimed volume destroys it under a running task.
func decideDelete(f facts) step {
	if next, busy := windDown(f, wire.Deleting); busy {
		return next
	}
	return decideDeleteVolumes(f)
}

func decideDeleteVolumes(f facts) step {
	for i, volume := range f.volumes {
		if volume.Claimed {
			return showing(wire.Deleting, "Waiting for volume %q to be released", f.space.Volumes[i].Name).polling()
		}
	}
	if f.job.Exists && !f.job.Foreign {
		return showing(wire.Deleting, "Removing its job").doing(purgeJob)
	}
	if len(f.volumes) == 0 {
		return showing(wire.Deleting, "%s", f.space.Reason).doing(forgetSpace)
	}
	name := f.space.Volumes[0].Name
	if volume := f.volumes[0]; (volume.Exists || f.space.Volumes[0].Attempted()) && volume.Unready != "" {
		return showing(wire.Deleting, "Waiting to erase volume %q: %s", name, volume.Unready).polling()
	}
	return showing(wire.Deleting, "Erasing volume %q", name).doing(deleteVolume)
}
