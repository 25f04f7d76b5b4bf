package spaces

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// Estimate says what Create would add to the owner's use, and what their quota is. It changes nothing.
func (s *Service) Estimate(ctx context.Context, who model.Actor, request wire.NewSpace) (wire.Estimate, error) {
	owner, err := ownerFor(s.DB.Read(ctx), who, request.Owner)
	if err != nil {
		return wire.Estimate{}, err
	}
	space, result, err := s.draftSpace(ctx, who, owner, request)
	if err != nil {
		return wire.Estimate{}, err
	}
	estimate := wire.Estimate{Cost: result.Cost()}
	if space.Wanted != model.WantRunning {
		estimate.Cost.Running, estimate.Cost.CPU, estimate.Cost.Memory = 0, 0, 0
	}
	estimate.Quota, err = s.DB.Read(ctx).QuotaOf(space.Owner)
	return estimate, err
}

// reprice records what a stopped space would cost now, which a global may have lowered since its last render.
func (s *Service) reprice(ctx context.Context, who model.Actor, ref string) error {
	space, err := findLiving(s.DB.Read(ctx), who, ref)
	if err != nil {
		return err
	}
	result, err := s.Renderer.Space(ctx, space, render.Options{})
	if err != nil {
		return err
	}
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		if current, err := tx.Space(space.ID); err != nil || current.Revision != space.Revision {
			return err
		}
		return tx.ReserveFor(space, result.Job.Cost())
	})
}
