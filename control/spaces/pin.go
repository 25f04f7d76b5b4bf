package spaces

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Pin makes a node the only one that a space may start on. A space that runs stays where it is until its next start.
func (s *Service) Pin(ctx context.Context, who model.Actor, ref, nodeID, nodeName string) (wire.Space, error) {
	if err := access.Require(who, access.ManageCluster); err != nil {
		return wire.Space{}, err
	}
	space, err := findLiving(s.DB.Read(ctx), who, ref)
	if err != nil {
		return wire.Space{}, err
	}
	for _, volume := range space.Volumes {
		if volume.Type != nomad.HostVolume {
			continue
		}
		state, err := s.Nomad.ObserveVolume(ctx, render.RefOf(volume), "")
		if err != nil {
			return wire.Space{}, err
		}
		if state.Exists && state.NodeID != nodeID {
			return wire.Space{}, model.Errorf(model.ErrConflict, "space %q cannot run on node %s: its host volume %q is on another node, and cannot move", space.Name, nodeName, volume.Name)
		}
	}
	return s.setPin(ctx, who, space.ID, nodeID, nodeName, "Pinned to node "+nodeName)
}

// Unpin lets a space start on any node again.
func (s *Service) Unpin(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	if err := access.Require(who, access.ManageCluster); err != nil {
		return wire.Space{}, err
	}
	return s.setPin(ctx, who, ref, "", "", "Unpinned")
}

func (s *Service) setPin(ctx context.Context, who model.Actor, ref, nodeID, nodeName, note string) (wire.Space, error) {
	return s.change(ctx, who, ref, func(_ *model.Tx, space *model.Space) (string, error) {
		if space.PinnedNodeID == nodeID {
			return "", nil
		}
		space.PinnedNodeID, space.PinnedNode = nodeID, nodeName
		// A run keeps the job that it began with, so one that still waits for a node begins again.
		if space.Wanted == model.WantRunning && space.AllocID == "" {
			space.Want(model.WantRunning)
		}
		return note, nil
	})
}
