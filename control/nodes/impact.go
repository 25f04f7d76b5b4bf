package nodes

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// forecast is an impact, with the planned moves by space ID.
type forecast struct {
	wire.NodeImpact
	moves map[string]*nomad.Move
}

// Impact says what would become of the spaces if a node were drained or removed. It changes nothing.
func (s *Service) Impact(ctx context.Context, who model.Actor, ref string) (wire.NodeImpact, error) {
	impact, err := s.forecast(ctx, who, ref)
	return impact.NodeImpact, err
}

func (s *Service) forecast(ctx context.Context, who model.Actor, ref string) (forecast, error) {
	survey, node, err := s.findAfresh(ctx, who, ref)
	if err != nil {
		return forecast{}, err
	}
	return s.impact(ctx, node, survey.Tenants[node.ID])
}

// impact leaves out warm spaces and their volumes, which are nobody's loss.
func (s *Service) impact(ctx context.Context, node wire.Node, tenants []nomad.Tenant) (impact forecast, err error) {
	impact.NodeImpact = wire.NodeImpact{Node: node, Moving: []wire.AffectedSpace{}, Stranded: []wire.AffectedSpace{}, OtherJobs: []string{}}
	var running, volumeIDs []string
	for _, tenant := range tenants {
		if tenant.SpaceID != "" {
			running = append(running, tenant.SpaceID)
		} else {
			impact.OtherJobs = append(impact.OtherJobs, tenant.JobID+" in "+tenant.Namespace)
		}
	}
	impact.OtherJobs = wire.List(slices.Compact(slices.Sorted(slices.Values(impact.OtherJobs))))

	if impact.Volumes, err = s.volumesOn(ctx, node.ID); err != nil {
		return impact, err
	}
	for _, volume := range impact.Volumes {
		volumeIDs = append(volumeIDs, volume.ID)
	}
	tied, err := s.DB.Read(ctx).SpacesTiedTo(node.ID, running, volumeIDs)
	if err != nil {
		return impact, err
	}
	tied = slices.DeleteFunc(tied, func(space model.Space) bool {
		return space.OwnerID == nil || !slices.Contains(running, space.ID) && runsElsewhere(&space, node.ID)
	})
	impact.moves, err = s.planMoves(ctx, node.ID, tied, running)
	for _, space := range tied {
		reason, stranded := fate(&space, node.ID, volumeIDs, impact.moves[space.ID])
		affected := wire.AffectedSpace{Reason: reason, NodeSpace: wire.NodeSpace{
			ID: space.ID, Name: space.Name, Owner: space.OwnerName(), Template: space.Template.Name, State: space.State,
		}}
		if stranded {
			impact.Stranded = append(impact.Stranded, affected)
		} else if impact.moves[space.ID] != nil {
			impact.Moving = append(impact.Moving, affected)
		}
	}
	return impact, err
}

// runsElsewhere reports whether a space's current run has another node, so that a pin to this one can wait for its next start.
func runsElsewhere(space *model.Space, nodeID string) bool {
	return space.Wanted == model.WantRunning && space.SubmittedRun == space.Run && space.AllocID != "" && space.NodeID != nodeID
}

func (s *Service) volumesOn(ctx context.Context, nodeID string) ([]wire.NodeVolume, error) {
	ids, err := s.Nomad.HostVolumesOn(ctx, nodeID)
	if err != nil {
		return nil, err
	}
	volumes, err := s.DB.Read(ctx).VolumesWithNomadIDs(ids)
	volumes = slices.DeleteFunc(volumes, func(volume model.Volume) bool { return volume.Scope == wire.PerSpace && volume.OwnerID == nil })
	views := make([]wire.NodeVolume, len(volumes))
	for i, volume := range volumes {
		if views[i] = (wire.NodeVolume{ID: volume.ID, Name: volume.Name}); volume.OwnerID != nil {
			views[i].Owner = volume.Owner.Username
		}
	}
	return views, err
}

// planMoves asks Nomad about the spaces that run on the node and are meant to go on. The answers are by space ID.
func (s *Service) planMoves(ctx context.Context, nodeID string, spaces []model.Space, running []string) (map[string]*nomad.Move, error) {
	var jobs []nomad.Mover
	for _, space := range spaces {
		if space.Wanted == model.WantRunning && slices.Contains(running, space.ID) {
			jobs = append(jobs, nomad.Mover{JobRef: render.JobOf(&space), PinnedNode: space.PinnedNodeID})
		}
	}
	planned, err := s.Nomad.PlanMoves(ctx, nodeID, jobs)
	moves := map[string]*nomad.Move{}
	for i := range planned {
		moves[jobs[i].SpaceID] = &planned[i]
	}
	return moves, err
}

// fate says why a space needs a node, or else what it takes along. A space that does not run there has no move.
func fate(space *model.Space, nodeID string, volumesThere []string, move *nomad.Move) (reason string, stranded bool) {
	var there, portable []string
	for _, volume := range space.Volumes {
		if slices.Contains(volumesThere, volume.ID) {
			there = append(there, volume.Name)
		} else if volume.Type == nomad.CSIVolume {
			portable = append(portable, volume.Name)
		}
	}
	switch {
	case len(there) > 0:
		return fmt.Sprintf("its host %s %s on the node's disk", volumesNamed(there), english.PluralWord(len(there), "is", "are")), true
	case space.PinnedNodeID == nodeID:
		return "it is pinned to the node", true
	case move == nil:
		return "", false
	case move.Obstacle != "" && space.PinnedNode != "":
		return fmt.Sprintf("node %s does not take it: %s", space.PinnedNode, move.Obstacle), true
	case move.Obstacle != "":
		return move.Obstacle, true
	}
	reason = "it has no volume, so its files are lost, as at any stop"
	if len(portable) > 0 {
		reason = "it keeps its files in " + volumesNamed(portable)
	}
	if len(move.Leaves) > 0 {
		reason = fmt.Sprintf("the other node has its own host %s, and what is in this node's stays behind", volumesNamed(move.Leaves))
	}
	return reason, false
}

func volumesNamed(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return english.PluralWord(len(names), "volume", "") + " " + english.WordSeries(quoted, "and")
}
