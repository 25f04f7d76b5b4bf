package volumes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// CreateShared adds a volume that any template can name as a source.
func (s *Service) CreateShared(ctx context.Context, who model.Actor, request wire.NewVolume) (wire.Volume, error) {
	if err := access.Require(who, access.ManageSharedVolumes); err != nil {
		return wire.Volume{}, err
	}
	name, err := names.Storage.Check("name", request.Name)
	if err = cmp.Or(err, wire.Check(request)); err != nil {
		return wire.Volume{}, err
	}
	allowed := s.Nomad.Namespaces()
	namespace := cmp.Or(request.Namespace, allowed[0])
	var volume model.Volume
	switch {
	case !slices.Contains(allowed, namespace):
		err = wire.FieldErrors{"namespace": "must be one of " + strings.Join(allowed, ", ")}
	case (request.Spec == "") == (request.Existing == ""):
		err = wire.FieldErrors{"spec": "give either a spec or an existing volume"}
	case request.Existing != "":
		volume, err = InNomad(ctx, s.Nomad, wire.Shared, "existing", []string{namespace}, request.Existing)
		volume.Registered = true
	default:
		volume, err = s.fromSpec(ctx, name, namespace, request.Spec)
	}
	if err != nil {
		return wire.Volume{}, err
	}
	volume.Scope, volume.Name = wire.Shared, name
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.AddVolume(&volume) }); err != nil {
		return wire.Volume{}, err
	}
	return view(who, &volume)
}

// Restrict says which groups see a shared volume. Others' spaces that have it mounted run on, but do not start again.
func (s *Service) Restrict(ctx context.Context, who model.Actor, ref string, onlyFor wire.OnlyFor) (wire.Volume, error) {
	return s.change(ctx, who, ref, func(tx *model.Tx, volume *model.Volume) (err error) {
		if volume.Scope != wire.Shared {
			return refuseIf(volume, "be given to groups", "it is not a shared one")
		}
		if err := wire.Check(onlyFor); err != nil {
			return err
		}
		volume.OnlyFor, err = tx.GroupSet(onlyFor.Groups)
		return err
	})
}

func (s *Service) fromSpec(ctx context.Context, name, namespace, text string) (model.Volume, error) {
	spec, err := s.Renderer.VolumeSpec(ctx, name, text)
	if err != nil {
		return model.Volume{}, err
	}
	if spec.External {
		return model.Volume{}, wire.FieldErrors{"spec": "describes storage that exists: register it with `nomad volume register`, then give it as an existing volume"}
	}
	id := model.NewID()
	return model.Volume{
		ID: id, Type: spec.Type, Namespace: namespace, Source: s.Nomad.VolumeSource(id), Spec: render.Encode(spec), WantedSize: spec.CapacityMin,
	}, nil
}

// InNomad returns a new record of a volume that Nomad has in one of the namespaces,
// or an error for the given field.
func InNomad(ctx context.Context, cluster *nomad.Client, scope wire.VolumeScope, field string, namespaces []string, source string) (model.Volume, error) {
	if err := wire.Check(wire.VolumeChoice{Adopt: source}); err != nil {
		return model.Volume{}, err
	}
	// It goes into a path, and into a filter that cannot escape a quote.
	if strings.Trim(source, ".") == "" || strings.ContainsAny(source, `/?#%"`) {
		return model.Volume{}, wire.FieldErrors{field: fmt.Sprintf("%q is not the ID or the name of a volume", source)}
	}
	if cluster.IsAnothers(source) {
		return model.Volume{}, wire.FieldErrors{field: fmt.Sprintf("%q belongs to another installation of Yurt", source)}
	}
	for _, namespace := range namespaces {
		found, err := cluster.FindVolume(ctx, namespace, source)
		switch {
		case err != nil:
			return model.Volume{}, err
		case found.Namesakes > 0:
			return model.Volume{}, wire.FieldErrors{field: fmt.Sprintf("%d nodes have a host volume named %q, so it is unclear which holds the data", found.Namesakes+1, source)}
		case found.Claimed && scope == wire.PerSpace:
			// Its job would lose it when the space is deleted.
			return model.Volume{}, wire.FieldErrors{field: fmt.Sprintf("%q is in use; stop the job that has it first", source)}
		case found.Exists:
			return model.Volume{
				ID: model.NewID(), Scope: scope, Type: found.Type, Namespace: namespace, Source: source, NomadID: found.ID,
				Spec: render.Encode(templates.Volume{Type: found.Type, PluginID: found.PluginID}), Size: found.Size, WantedSize: found.Size,
			}, nil
		}
	}
	return model.Volume{}, wire.FieldErrors{field: fmt.Sprintf("Nomad has no CSI volume with the ID %q, and no host volume of that name, in %s",
		source, strings.Join(namespaces, ", "))}
}
