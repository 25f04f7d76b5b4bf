package spaces

import (
	"context"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// WatchAround signals each change to the space with this ID and each report of its agent, until ctx ends.
// It also signals the changes of templates, which make a space outdated, and of volumes.
func (s *Service) WatchAround(ctx context.Context, who model.Actor, id string) <-chan struct{} {
	return s.Hub.WatchWithUsage(ctx, id, func(changed model.Changed) bool {
		return changed.Subject == model.TemplateChanged ||
			changed.ID == id || changed.Subject == model.VolumeChanged && access.Sees(who, changed.OwnerID)
	})
}
