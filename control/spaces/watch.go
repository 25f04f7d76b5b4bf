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
		// A new version of a template makes its spaces outdated.
		return changed.Subject == model.TemplateChanged || changed.Subject == model.SpaceChanged && access.Sees(who, changed.OwnerID)
	})
}

// Follow yields the space with this ID now, and again after each change to it or its
// timeline, until ctx ends. A deleted space ends the sequence with model.ErrNotFound.
func (s *Service) Follow(ctx context.Context, who model.Actor, id string) iter.Seq2[wire.Space, error] {
	return live.Follow(ctx, s.Hub, live.About(model.SpaceChanged, id), func() (wire.Space, error) { return s.Get(ctx, who, id) })
}
