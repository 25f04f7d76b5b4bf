package spaces

import (
	"context"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// Terminals names the terminals that are open in a space.
func (s *Service) Terminals(ctx context.Context, who model.Actor, ref string) ([]string, error) {
	space, err := Find(s.DB.Read(ctx), who, access.Enter, ref)
	if err != nil {
		return nil, err
	}
	return s.Agents.State(space.ID).Status.Terminals, nil
}

// WatchOne signals each change to the space with this ID, and each report of its agent, until ctx ends.
func (s *Service) WatchOne(ctx context.Context, _ model.Actor, id string) <-chan struct{} {
	return s.Hub.Watch(ctx, func(changed model.Changed) bool { return changed.ID == id })
}
