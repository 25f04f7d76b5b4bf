package spaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/volumes"
	"github.com/yurt-spaces/yurt/model"
)

// choose finds the data that someone wants in a space's volumes, and checks that it may go there.
func (s *Service) choose(ctx context.Context, who model.Actor, space *model.Space, choices map[string]wire.VolumeChoice) (map[string]render.Use, error) {
	chosen, taken := map[string]render.Use{}, map[string]bool{}
	for name, choice := range choices {
		var use render.Use
		var err error
		switch field := "volumes." + name; choice {
		case wire.VolumeChoice{}:
			continue
		case wire.VolumeChoice{Volume: choice.Volume}:
			use, err = s.chooseDetached(ctx, who, space, field, choice.Volume)
		case wire.VolumeChoice{Snapshot: choice.Snapshot}:
			use, err = s.chooseSnapshot(ctx, who, space, field, choice.Snapshot)
		case wire.VolumeChoice{Adopt: choice.Adopt}:
			use, err = s.chooseAdoption(ctx, who, space, field, choice.Adopt)
		default:
			err = wire.FieldErrors{field: "give only one of volume, snapshot and adopt"}
		}
		if err != nil {
			return nil, err
		}
		if taken[use.Source] {
			return nil, wire.FieldErrors{"volumes": "one volume is chosen twice"}
		}
		chosen[name], taken[use.Source] = use, true
	}
	return chosen, nil
}

// sameOwner keeps one person's files out of another's space, also at an admin's request.
func sameOwner(space *model.Space, volume *model.Volume, field string) error {
	if volume.OwnerID != nil && !space.OwnedBy(*volume.OwnerID) {
		return wire.FieldErrors{field: fmt.Sprintf("that belongs to %s, and the space to %s", volume.Owner.Username, space.OwnerName())}
	}
	return nil
}

func (s *Service) chooseDetached(ctx context.Context, who model.Actor, space *model.Space, field, ref string) (render.Use, error) {
	volume, err := volumes.Find(s.DB.Read(ctx), who, access.Manage, ref)
	if err != nil {
		return render.Use{}, err
	}
	if volume.Scope != wire.PerSpace || !volume.Detached() || volume.Erasing {
		return render.Use{}, wire.FieldErrors{field: fmt.Sprintf("volume %q is not a detached one", ref)}
	}
	return render.Use{Volume: *volume, Fate: wire.Attached}, sameOwner(space, volume, field)
}

func (s *Service) chooseSnapshot(ctx context.Context, who model.Actor, space *model.Space, field, id string) (render.Use, error) {
	snapshot, source, err := volumes.FindSnapshot(s.DB.Read(ctx), who, access.Manage, id)
	if err != nil {
		return render.Use{}, err
	}
	volume, err := volumes.FromSnapshot(s.Nomad, field, snapshot, source)
	volume.Scope = wire.PerSpace
	return render.Use{Fate: wire.Restored, Volume: volume}, cmp.Or(err, sameOwner(space, source, field))
}

func (s *Service) chooseAdoption(ctx context.Context, who model.Actor, space *model.Space, field, source string) (render.Use, error) {
	// Nomad does not say whose a volume is, so only an admin can vouch for that.
	if err := access.Require(who, access.AdoptVolumes); err != nil {
		return render.Use{}, err
	}
	namespaces := []string{space.Namespace}
	if space.Namespace == "" {
		namespaces = s.Nomad.Namespaces()
	}
	volume, err := volumes.InNomad(ctx, s.Nomad, wire.PerSpace, field, namespaces, source)
	return render.Use{Volume: volume, Fate: wire.Adopted}, err
}

// fork completes a request for a new space from the space that its snapshot was taken of.
func (s *Service) fork(ctx context.Context, who model.Actor, request *wire.NewSpace) (*model.Space, error) {
	_, volume, err := volumes.FindSnapshot(s.DB.Read(ctx), who, access.Manage, request.Fork)
	if err != nil {
		return nil, err
	}
	if request.Volumes == nil {
		request.Volumes = map[string]wire.VolumeChoice{}
	}
	request.Volumes[volume.Name] = wire.VolumeChoice{Snapshot: request.Fork}
	if request.Template != "" {
		return nil, nil
	}
	original, err := Find(s.DB.Read(ctx), who, access.Manage, volume.SpaceID())
	if errors.Is(err, model.ErrNotFound) {
		return nil, wire.FieldErrors{"template": "is required, since the snapshot is not of an existing space's own volume"}
	}
	if err == nil {
		request.Template = original.Template.Name
	}
	return original, err
}
