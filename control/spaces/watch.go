package spaces

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

// Watch signals each change to any space that who may see, until ctx ends.
func (s *Service) Watch(ctx context.Context, who model.Actor) <-chan struct{} {
	if access.SeesAll(who) {
		return s.Hub.Watch(ctx, live.AboutAny(model.TemplateChanged, model.SpaceChanged))
	}
	// While it is unknown which spaces are shared with who, a change to any may concern them.
	var shared atomic.Pointer[[]string]
	signal := s.Hub.Watch(ctx, func(changed model.Changed) bool {
		ids := shared.Load()
		// A new version of a template makes its spaces outdated.
		return changed == model.GuestsChanged || changed.Subject == model.TemplateChanged ||
			changed.Subject == model.SpaceChanged && (changed.OwnerID == who.UserID || ids == nil || slices.Contains(*ids, changed.ID))
	})
	go func() {
		for range s.Hub.Each(ctx, func(changed model.Changed) bool {
			if changed == model.GuestsChanged {
				shared.Store(nil)
			}
			return changed == model.GuestsChanged
		}) {
			if ids, err := s.DB.Read(ctx).SpacesSharedWith(who.UserID); err == nil {
				shared.Store(&ids)
			}
		}
	}()
	return signal
}

// Follow yields the space with this ID now, and again after each change to it or its
// timeline, until ctx ends. A deleted space ends the sequence with model.ErrNotFound.
func (s *Service) Follow(ctx context.Context, who model.Actor, id string) iter.Seq2[wire.Space, error] {
	return live.Follow(ctx, s.Hub, live.About(model.SpaceChanged, id), func() (wire.Space, error) { return s.Get(ctx, who, id) })
}

// WatchAround signals each change to the space with this ID and each report of its agent, until ctx ends.
// It also signals the changes of templates, which make a space outdated, and of volumes.
func (s *Service) WatchAround(ctx context.Context, who model.Actor, id string) <-chan struct{} {
	return s.Hub.WatchWithUsage(ctx, id, func(changed model.Changed) bool {
		return changed.Subject == model.TemplateChanged ||
			changed.ID == id || changed.Subject == model.VolumeChanged && access.Sees(who, changed.OwnerID)
	})
}
