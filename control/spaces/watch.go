package spaces

import (
	"context"
	"iter"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

// Watch signals each change to any space that who may see, until ctx ends.
func (s *Service) Watch(ctx context.Context, who model.Actor) <-chan struct{} {
	return s.Hub.Watch(ctx, func(changed model.Changed) bool {
		return changed.Subject == model.SpaceChanged && access.Sees(who, changed.OwnerID)
	})
}

// Follow yields the space with this ID now, and again after each change to it or its
// timeline, until ctx ends. A deleted space ends the sequence with model.ErrNotFound.
func (s *Service) Follow(ctx context.Context, who model.Actor, id string) iter.Seq2[wire.Space, error] {
	return func(yield func(wire.Space, error) bool) {
		for range s.Hub.Each(ctx, live.About(model.SpaceChanged, id)) {
			space, err := s.Get(ctx, who, id)
			if ctx.Err() != nil || !yield(space, err) || err != nil {
				return
			}
		}
	}
}

// Await returns a space once it has settled, or as it is when ctx ends.
func (s *Service) Await(ctx context.Context, who model.Actor, space wire.Space) (wire.Space, error) {
	for latest, err := range s.Follow(ctx, who, space.ID) {
		if space = latest; err != nil || space.State.Settled() {
			return space, err
		}
	}
	return space, nil
}
