package spaces

import (
	"context"
	"fmt"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/volumes"
	"github.com/yurt-spaces/yurt/model"
)

// Edit renames, describes or protects a space. Its job and volumes rest on its ID, so none of them changes.
func (s *Service) Edit(ctx context.Context, who model.Actor, ref string, edit wire.SpaceEdit) (wire.Space, error) {
	view, err := s.change(ctx, who, ref, func(_ *model.Tx, space *model.Space) (note string, err error) {
		var notes []string
		if old := space.Name; edit.Name != nil && names.Fold(*edit.Name) != old {
			if space.Name, err = names.Space.Check("name", *edit.Name); err != nil {
				return "", err
			}
			notes = append(notes, fmt.Sprintf("Renamed from %s to %s", old, space.Name))
		}
		if edit.Description != nil && *edit.Description != space.Description {
			if space.Description, err = names.Note("description", *edit.Description); err != nil {
				return "", err
			}
			notes = append(notes, "Description changed")
		}
		if edit.Protected != nil && *edit.Protected != space.Protected {
			if err := access.Space(who, space, access.Dispose, ref); err != nil {
				return "", err
			}
			space.Protected = *edit.Protected
			notes = append(notes, map[bool]string{true: "Protected against deletion", false: "No longer protected"}[space.Protected])
		}
		return strings.Join(notes, "; "), nil
	})
	if err == nil && edit.Name != nil {
		s.Agents.Refresh(ctx, model.SpaceFilter{ID: view.ID})
	}
	return view, err
}

// Transfer gives a space and its own volumes to another user. It must be stopped,
// since a run holds the old owner's secrets and per-user volumes.
func (s *Service) Transfer(ctx context.Context, who model.Actor, ref string, transfer wire.Transfer) (wire.Space, error) {
	return s.retrying(who, func() (*model.Space, error) {
		space, err := findLiving(s.DB.Read(ctx), who, ref)
		if err != nil {
			return nil, err
		}
		if err := access.Transfer(who); err != nil {
			return nil, err
		}
		if !volumes.AtRest(space) {
			return nil, model.Errorf(model.ErrConflict, "stop space %q before transferring it", space.Name)
		}
		from := *space
		if space.Owner, err = s.DB.Read(ctx).UserNamed(transfer.Owner); err != nil {
			return nil, err
		}
		space.OwnerID = &space.Owner.ID
		source, err := s.Renderer.Source(ctx, space)
		if err != nil {
			return nil, err
		}
		// Whether the new owner may run it, and has set its secrets, is checked at each start.
		result, err := s.Renderer.Draft(ctx, source, space, render.Options{})
		if err != nil {
			return nil, err
		}
		return space, s.DB.Change(ctx, who, func(tx *model.Tx) error { return handOver(tx, &from, space, result) })
	})
}

func handOver(tx *model.Tx, from, space *model.Space, result *render.Result) error {
	if err := tx.AdmitSpace(space); err != nil {
		return err
	}
	if err := tx.SaveSpace(space); err != nil {
		return err
	}
	if err := result.StoreVolumes(tx, space); err != nil {
		return err
	}
	for _, volume := range space.OwnVolumes() {
		if err := tx.EditVolume(volume.ID, func(volume *model.Volume) error { volume.OwnerID = space.OwnerID; return nil }); err != nil {
			return err
		}
	}
	// Noting it on the space as it was also tells the old owner's dashboard.
	note := fmt.Sprintf("Transferred from %s to %s", from.OwnerName(), space.OwnerName())
	return tx.Note(from, wire.Requested, note)
}
