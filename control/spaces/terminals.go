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
