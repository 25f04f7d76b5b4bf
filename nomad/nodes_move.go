package nomad

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"
)

// Move is what would become of a job without one of the nodes.
type Move struct {
	Obstacle string   // why no other node would take it; empty if one would
	Leaves   []string // the host volumes that it writes to, of which another node has its own
	// Repinned says that the job has another pin than the one that was planned with, so Nomad cannot make this move by itself.
	Repinned bool
}

// Mover is a job, and the ID of the node that its space is now pinned to, if any.
type Mover struct {
	JobRef
	PinnedNode string
}

// PlanMoves asks Nomad's scheduler, for each job by itself, whether it could run off a node. It changes nothing.
func (c *Client) PlanMoves(ctx context.Context, nodeID string, jobs []Mover) ([]Move, error) {
	moves := make([]Move, len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i, ref := range jobs {
		group.Go(func() (err error) {
			if moves[i], err = c.planMove(ctx, nodeID, ref); complaintOf(err) != "" {
				moves[i].Obstacle, err = "Nomad would not place its job again: "+err.Error(), nil
			}
			return err
		})
	}
	return moves, group.Wait()
}

func (c *Client) planMove(ctx context.Context, nodeID string, ref Mover) (move Move, err error) {
	job, err := c.readJob(ctx, ref.Namespace, c.JobID(ref.SpaceID))
	if err != nil {
		return move, err
	}
	for _, group := range job.TaskGroups {
		for _, name := range slices.Sorted(maps.Keys(group.Volumes)) {
			if volume := group.Volumes[name]; volume.Type != CSIVolume && !volume.ReadOnly {
				move.Leaves = append(move.Leaves, volume.Source)
			}
		}
	}

	move.Repinned = repin(job, ref.PinnedNode)
	elsewhere := api.NewConstraint(nodeIDAttribute, "!=", nodeID)
	plan, err := c.dryRun(ctx, ref.Namespace, job.Constrain(elsewhere))
	if err != nil || len(plan.FailedTGAllocs) == 0 {
		return move, err
	}
	metric := plan.FailedTGAllocs[slices.Min(slices.Collect(maps.Keys(plan.FailedTGAllocs)))]
	delete(metric.ConstraintFiltered, fmt.Sprint(elsewhere.LTarget, " != ", nodeID))
	if move.Obstacle = explainPlacement(metric); ref.PinnedNode == "" {
		move.Obstacle = "apart from this one, " + move.Obstacle
	}
	return move, nil
}

// repin gives a job this pin, or with "" none, and reports whether it had another.
func repin(job *api.Job, pinnedNode string) (differs bool) {
	had := ""
	if len(job.Constraints) > 0 && job.Constraints[0].LTarget == nodeIDAttribute && job.Constraints[0].Operand == pinOperator {
		had, job.Constraints = job.Constraints[0].RTarget, job.Constraints[1:]
	}
	(&Job{spec: job}).place(Amendment{PinnedNode: pinnedNode})
	return had != pinnedNode
}

// HostVolumesOn lists the IDs of the host volumes that were created on a node.
func (c *Client) HostVolumesOn(ctx context.Context, nodeID string) (ids []string, err error) {
	for _, namespace := range c.config.Namespaces {
		volumes, err := read(ctx, namespace, func(options *api.QueryOptions) ([]*api.HostVolumeStub, *api.QueryMeta, error) {
			return c.listHostVolumes(nodeID, options)
		})
		if err != nil {
			return nil, err
		}
		for _, volume := range volumes {
			ids = append(ids, volume.ID)
		}
	}
	return ids, nil
}

// keepToNodesInService steers a new host volume. Nomad would put it on a drained node as
// readily as on any other, where its space could not start. Without ReadNodes, it may.
func (c *Client) keepToNodesInService(ctx context.Context, volume *api.HostVolume) error {
	if volume.NodeID != "" || c.config.Agent.Volume != "" { // local mode has but one node
		return nil
	}
	unfit, err := c.nodesWhere(ctx, outOfService+` or Status != "ready"`)
	for _, id := range unfit {
		volume.Constraints = append(volume.Constraints, api.NewConstraint(nodeIDAttribute, "!=", id))
	}
	return err
}

const outOfService = `SchedulingEligibility != "eligible"`

// NodesOutOfService lists the IDs of the nodes that take no new work, draining ones too. Without ReadNodes, it lists none.
func (c *Client) NodesOutOfService(ctx context.Context) ([]string, error) {
	return c.nodesWhere(ctx, outOfService)
}

func (c *Client) nodesWhere(ctx context.Context, filter string) (ids []string, err error) {
	nodes, err := read(ctx, "", func(options *api.QueryOptions) ([]*api.NodeListStub, *api.QueryMeta, error) {
		options.Filter = filter
		return c.calls.Nodes().List(options)
	})
	if lacksRight(err) {
		return nil, nil
	}
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	return ids, err
}
