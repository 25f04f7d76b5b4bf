package spaces

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// Start asks for a space to run. One that is meant to run already is left alone.
func (s *Service) Start(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.request(ctx, who, ref, model.WantRunning, "Start requested", func(space *model.Space) bool {
		return space.Wanted != model.WantRunning
	})
}

// Restart asks for a fresh run of a space, on the same version of its template.
func (s *Service) Restart(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.request(ctx, who, ref, model.WantRunning, "Restart requested", func(*model.Space) bool { return true })
}

// Stop asks for a space to stop. Its volumes stay.
func (s *Service) Stop(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.request(ctx, who, ref, model.WantStopped, "Stop requested", func(space *model.Space) bool {
		return space.Wanted != model.WantStopped || space.Failure != ""
	})
}

// Delete asks for a space to be removed, and its volumes erased.
func (s *Service) Delete(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.request(ctx, who, ref, model.WantDeleted, "Deletion requested", func(space *model.Space) bool {
		return space.Wanted != model.WantDeleted
	})
}

func (s *Service) request(ctx context.Context, who model.Actor, ref string, goal model.Goal, note string,
	isNews func(*model.Space) bool,
) (wire.Space, error) {
	var space *model.Space
	err := s.DB.Change(ctx, who, func(tx *model.Tx) (err error) {
		if space, err = Find(tx.Queries, who, access.Manage, ref); err != nil {
			return err
		}
		if space.Wanted == model.WantDeleted && goal != model.WantDeleted {
			return model.Errorf(model.ErrConflict, "space %q is being deleted", space.Name)
		}
		if !isNews(space) {
			return nil
		}
		space.Want(goal)
		if err := tx.SaveSpace(space); err != nil {
			return err
		}
		return tx.Note(space, wire.Requested, note)
	})
	if err != nil {
		return wire.Space{}, err
	}
	return s.view(space), nil
}
