package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func decideStart(f facts) step {
	if f.submitted() {
		return decideSubmitted(f)
	}
	if f.job.Exists && f.job.Run == f.space.Run && !f.job.Stopped {
		return showing(wire.Starting, "%s", f.space.Reason).doing(adoptJob)
	}
	// The previous run ends before this one begins: they would share a disk.
	if next, busy := windDown(f, wire.Starting); busy {
		return next
	}
	switch {
	case f.closing:
		return showing(wire.Starting, "Stopped along with Yurt, and starts again with it")
	case !f.rendered:
		return showing(wire.Starting, "Preparing its job").doing(renderJob)
	case f.doubted:
		return decideDoubted(f)
	}
	for i, volume := range f.volumes {
		if next, busy := prepareVolume(f.space.Volumes[i], volume); busy {
			return next.on(i)
		}
	}
	return showing(wire.Starting, "%s", f.space.Reason).doing(submitJob)
}

func prepareVolume(record model.Volume, volume nomad.VolumeState) (next step, busy bool) {
	switch {
	case record.Created() && !volume.Exists:
		return failing("Volume %q (%s) is missing from Nomad. Yurt does not put an empty one in its place: register it again, then start the space",
			record.Name, record.NomadID), true
	case volume.Unready != "":
		return showing(wire.Starting, "Waiting for volume %q: %s", record.Name, volume.Unready).polling(), true
	case !record.Created():
		return showing(wire.Starting, "Creating volume %q", record.Name).doing(createVolume), true
	case record.Scope != wire.PerSpace:
		// Others may hold it too; Nomad knows whether its access mode allows that.
	case record.Growing():
		return showing(wire.Starting, "Waiting for volume %q to grow", record.Name).polling(), true
	case volume.Claimed:
		return showing(wire.Starting, "Waiting for volume %q to be released", record.Name).polling(), true
	}
	return step{}, false
}

func decideSubmitted(f facts) step {
	alloc := f.job.Alloc
	switch {
	case !f.job.Exists:
		return failing("Its job was removed from Nomad, outside Yurt")
	case f.job.Stopped:
		return failing("Its job was stopped in Nomad, outside Yurt")
	case len(f.job.Lost) > 0:
		return decideLost(f)
	case (alloc == nil || !alloc.Current) && f.job.Scheduling && f.space.State == wire.Starting:
		return showing(wire.Starting, "%s", f.space.Reason) // a matter of milliseconds
	case alloc == nil || !alloc.Current:
		return awaitingNode(f, "Waiting for "+wantedNode(f.space))
	case f.letDown() && f.now.Sub(f.letDownSince) < letDownPatience:
		return decideLetDown(f)
	case alloc.Phase == nomad.AllocEnded:
		return failing("On node %s, %s", alloc.Node, alloc.Reason)
	case f.warmSpaceMoves(alloc):
		return failing(model.WarmSpaceMoved)
	case alloc.Phase == nomad.AllocLeaving:
		return awaitingNode(f, fmt.Sprintf("Nomad took it off node %s (%s) and is placing it again", alloc.Node, alloc.Reason))
	}
	// The agent dials in before Nomad reports the task as running, so its word comes first.
	if next, known := decideByAgent(f, alloc.ID); known && (f.agent.Connected || alloc.Phase != nomad.AllocPending) {
		if flaw := flawOf(f.job); flaw != "" && next.state == wire.Running {
			next.reason = "Usable, but " + flaw
		}
		return next
	}
	return awaitingAgent(f, alloc)
}

// decideLost keeps Nomad from starting a second copy. A new run stops the job, and waits for the old one to end.
func decideLost(f facts) step {
	reason := fmt.Sprintf("Node %s went out of contact while the space was starting", f.job.Lost[0].Node)
	if f.space.OwnerID == nil {
		return failing("%s", reason)
	}
	return showing(wire.Starting, "%s", reason).doing(runAgain)
}

// flawOf says what is wrong with a job whose work task can be used.
func flawOf(job nomad.JobState) string {
	switch {
	case job.Alloc.Phase == nomad.AllocOutOfContact:
		return fmt.Sprintf("node %s is out of contact with Nomad", job.Alloc.Node)
	case len(job.Down) > 0:
		group := slices.Min(slices.Collect(maps.Keys(job.Down)))
		return fmt.Sprintf("group %q is down: %s", group, job.Down[group])
	case job.Unplaced != "":
		return "another of its groups waits for a node: " + job.Unplaced
	}
	return ""
}

func wantedNode(space *model.Space) string {
	if space.PinnedNode != "" {
		return "node " + space.PinnedNode
	}
	return "a node"
}

func awaitingNode(f facts, reason string) step {
	if len(f.heldBy) > 0 {
		reason += ": " + strings.Join(f.heldBy, "; ")
	} else if f.job.Unplaced != "" {
		reason += ": " + f.job.Unplaced
	}
	return showing(wire.Starting, "%s", reason)
}

// decideByAgent knows the state while the agent of an allocation is there, or only just lost.
func decideByAgent(f facts, allocID string) (next step, known bool) {
	switch {
	case !f.agent.Connected && f.space.State == wire.Running && f.now.Sub(f.agent.Since) < agents.Grace && f.space.AllocID == allocID:
		return showing(wire.Running, "%s", f.space.Reason).polling(), true
	case !f.agent.Connected || f.agent.AllocID != allocID:
		return step{}, false
	case f.agent.Status.Phase == protocol.PhasePreparing && f.setup.Settings.Prepare.Text != "":
		return showing(wire.Starting, "Running the prepare script"), true
	case f.agent.Status.Phase == protocol.PhaseWarm:
		return decideWarm(f), true
	case f.agent.Status.Phase == protocol.PhasePreparing, f.agent.Status.Phase == protocol.PhaseStarting:
		return showing(wire.Starting, "%s", f.setup.StartingUp()), true
	case f.space.OwnerID == nil:
		return failing("Its agent does not wait for an owner"), true
	case f.agent.Status.Problem == "" && f.agent.Status.DotfilesProblem != "":
		// That is its owner's affair, and says nothing against its template or values.
		return showing(wire.Running, "%s, but %s", wire.AllWell, f.agent.Status.DotfilesProblem), true
	}
	return showing(wire.Running, "%s", cmp.Or(f.agent.Status.Problem, wire.AllWell)), true
}

func awaitingAgent(f facts, alloc *nomad.Alloc) step {
	switch {
	case alloc.Phase == nomad.AllocOutOfContact:
		return showing(wire.Starting, "Node %s is out of contact. The space is not moved, because it may still be writing to its disk there. %s",
			alloc.Node, untilConfirmed)
	case alloc.Phase == nomad.AllocPending && alloc.Reason != "":
		return showing(wire.Starting, "Starting on node %s: %s", alloc.Node, alloc.Reason)
	case alloc.Phase == nomad.AllocPending:
		return showing(wire.Starting, "Starting on node %s", alloc.Node)
	}
	next := showing(wire.Starting, "Running on node %s; waiting for its agent to reach Yurt", alloc.Node)
	if f.setup.Wrapped {
		return next
	}
	if f.now.Sub(f.agentStarted) >= agentStartInterval {
		next.action = startAgent
	}
	return next.polling()
}
