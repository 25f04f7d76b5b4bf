package nodes

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// Pin pins a space to the node with this name or ID.
func (s *Service) Pin(ctx context.Context, who model.Actor, spaceRef string, pin wire.Pin) (wire.Space, error) {
	if err := access.Require(who, access.ManageCluster); err != nil {
		return wire.Space{}, err
	}
	node, err := s.Get(ctx, who, pin.Node)
	if err != nil {
		return wire.Space{}, err
	}
	return s.Spaces.Pin(ctx, who, spaceRef, node.ID, node.Name)
}
