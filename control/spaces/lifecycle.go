package spaces

import (
	"context"
	"errors"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// Start asks for a space to run. One that is meant to run already is left alone.
func (s *Service) Start(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.change(ctx, who, ref, func(_ *model.Tx, space *model.Space) (string, error) {
		if space.Wanted == model.WantRunning {
			return "", nil
		}
		space.Want(model.WantRunning)
		return "Start requested", nil
	})
}

// Restart asks for a fresh run of a space, on the same version of its template.
func (s *Service) Restart(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.change(ctx, who, ref, func(_ *model.Tx, space *model.Space) (string, error) {
		space.Want(model.WantRunning)
		return "Restart requested", nil
	})
}

// Stop asks for a space to stop. Its volumes stay.
func (s *Service) Stop(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.change(ctx, who, ref, func(tx *model.Tx, space *model.Space) (string, error) {
		if space.Wanted == model.WantStopped && space.Failure == "" {
			return "", nil
		}
		return "Stop requested", s.Halt(tx, space, "")
	})
}

// Delete asks for a space to be removed, and its own volumes erased.
func (s *Service) Delete(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.delete(ctx, who, ref, false)
}

// DeleteKeepingVolumes asks for a space to be removed, and its own volumes detached and kept.
func (s *Service) DeleteKeepingVolumes(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	return s.delete(ctx, who, ref, true)
}

func (s *Service) delete(ctx context.Context, who model.Actor, ref string, keepVolumes bool) (wire.Space, error) {
	view, err := s.change(ctx, who, ref, func(tx *model.Tx, space *model.Space) (string, error) {
		if err := access.Space(who, space, access.Dispose, ref); err != nil {
			return "", err
		}
		if space.Protected {
			return "", model.Errorf(model.ErrConflict, "space %q is protected against deletion; take the protection off first", space.Name)
		}
		note := "Deletion requested"
		if keepVolumes {
			note += ", keeping its volumes"
		}
		return note, tx.Doom(space, func(model.Volume) bool { return !keepVolumes })
	})
	if errors.Is(err, errBeingDeleted) && !keepVolumes {
		return s.Get(ctx, who, ref)
	}
	return view, err
}

var errBeingDeleted = model.Errorf(model.ErrConflict, "the space is being deleted")

// findLiving is Find for a change, which a space that is being deleted takes no more of.
func findLiving(q model.Queries, who model.Actor, ref string) (*model.Space, error) {
	space, err := Find(q, who, access.Manage, ref)
	if err == nil && space.Wanted == model.WantDeleted {
		return nil, errBeingDeleted
	}
	return space, err
}

// change edits a space in one transaction. The edit returns a line for the timeline, or none if it changed nothing.
func (s *Service) change(ctx context.Context, who model.Actor, ref string, edit spaceEdit) (wire.Space, error) {
	view, err := s.changeOnce(ctx, who, ref, edit)
	if errors.Is(err, model.ErrOverQuota) && s.reprice(ctx, who, ref) == nil {
		return s.changeOnce(ctx, who, ref, edit)
	}
	return view, err
}

type spaceEdit func(*model.Tx, *model.Space) (note string, err error)

func (s *Service) changeOnce(ctx context.Context, who model.Actor, ref string, edit spaceEdit) (wire.Space, error) {
	var space *model.Space
	err := s.DB.Change(ctx, who, func(tx *model.Tx) (err error) {
		if space, err = findLiving(tx.Queries, who, ref); err != nil {
			return err
		}
		run := space.Run
		note, err := edit(tx, space)
		if err != nil || note == "" {
			return err
		}
		// The run's render is held to the quota too; this tells the asker at once.
		if space.Run != run {
			if err := tx.Reserve(space); err != nil {
				return err
			}
		}
		if err := tx.SaveSpace(space); err != nil {
			return err
		}
		return tx.Note(space, wire.Requested, note)
	})
	if err != nil {
		return wire.Space{}, err
	}
	return s.view(who, space), nil
}

// A starting space is saved several times a second, and a render takes a few milliseconds.
const renderAttempts = 8

// retrying repeats a change that renders outside its transaction, if what it read there has changed since.
func (s *Service) retrying(who model.Actor, attempt func() (*model.Space, error)) (wire.Space, error) {
	for tries := 1; ; tries++ {
		space, err := attempt()
		if err == nil {
			return s.view(who, space), nil
		}
		if overtaken := errors.Is(err, model.ErrStale) || errors.Is(err, model.ErrVolumeTaken); !overtaken || tries == renderAttempts {
			return wire.Space{}, err
		}
	}
}
