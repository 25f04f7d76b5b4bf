package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// Options is what an update may ask of a render beyond what a start does.
type Options struct {
	// Chosen fills the template's volumes of these names with existing data. The caller has checked who may have it.
	Chosen map[string]Use
	// Grow lets a volume become as big as the template now says.
	Grow bool
	// ByUnprivileged is set when whoever asks may not run risky jobs, even if the space's owner may.
	ByUnprivileged bool
}

// Use is one volume of a rendered job, and how it comes to be there.
type Use struct {
	model.Volume
	Fate wire.Fate
	// Asked is the size that the template gives. The volume may be bigger: none ever shrinks.
	Asked int64
	// counted is what it took of its owner's quota before this render.
	counted int
}

// isNew reports whether the volume has no record yet.
func (u Use) isNew() bool {
	return u.Fate == wire.Created || u.Fate == wire.Restored || u.Fate == wire.Adopted
}

// Describe says what happens to the volume.
func (u Use) Describe() wire.VolumeFate {
	detail := map[wire.Fate]string{
		wire.Kept:     "is kept as it is",
		wire.Created:  "is created empty",
		wire.Grown:    fmt.Sprintf("grows from %s to %s", wire.SizeText(u.Size), wire.SizeText(u.WantedSize)),
		wire.Attached: fmt.Sprintf("is the existing volume %s, attached with its data", u.ID),
		wire.Restored: "is made from the snapshot",
		wire.Adopted:  fmt.Sprintf("is %s, which from now on is erased with the space", u.Source),
	}[u.Fate]
	if u.Growing() && u.Fate != wire.Grown {
		detail += fmt.Sprintf("; it grows from %s to %s", wire.SizeText(u.Size), wire.SizeText(u.WantedSize))
	}
	if u.Created() && u.Asked > 0 && u.Asked < u.Size {
		detail += fmt.Sprintf("; it stays at %s although the template asks for %s", wire.SizeText(u.Size), wire.SizeText(u.Asked))
	}
	return wire.VolumeFate{Name: u.Name, Fate: u.Fate, Detail: detail}
}

// planVolumes finds the volume behind each spec and each shared source of a rendered job.
func (r *Renderer) planVolumes(ctx context.Context, space *model.Space, specs []templates.Volume, result *Result, options Options) error {
	reach, err := r.db.Read(ctx).VolumesInReach(space)
	if err != nil {
		return err
	}
	reach = slices.DeleteFunc(reach, func(volume model.Volume) bool { return volume.Namespace != result.Namespace })
	unused := maps.Clone(options.Chosen)
	for _, spec := range specs {
		if spec.External {
			continue
		}
		use, chosen := options.Chosen[spec.Name]
		if chosen {
			if err := checkChoice(use, spec, result.Namespace); err != nil {
				return err
			}
			use.Name, use.OwnerID = spec.Name, space.OwnerID
		} else {
			use = r.useFor(space, spec, reach, result.Namespace)
		}
		delete(unused, spec.Name)
		use.resize(spec.CapacityMin, options.Grow)
		result.Volumes = append(result.Volumes, use)
	}
	for name := range unused {
		return wire.FieldErrors{"volumes." + name: "the template has no volume of this name"}
	}
	for _, source := range result.Job.SourcesWithoutSpec() {
		if shared, found := find(reach, wire.Shared, source, ""); found {
			result.Volumes = append(result.Volumes, Use{Volume: shared, Fate: fateOfExisting(space, shared)})
		}
	}
	return nil
}

func find(volumes []model.Volume, scope wire.VolumeScope, name, kind string) (model.Volume, bool) {
	for _, volume := range volumes {
		if volume.Scope == scope && volume.Name == name && volume.Type == cmp.Or(kind, volume.Type) {
			return volume, true
		}
	}
	return model.Volume{}, false
}

func fateOfExisting(space *model.Space, volume model.Volume) wire.Fate {
	if slices.ContainsFunc(space.Volumes, func(used model.Volume) bool { return used.ID == volume.ID }) {
		return wire.Kept
	}
	return wire.Attached
}

// useFor prefers the volume that the space has, then one that it or its owner had, to a new one.
func (r *Renderer) useFor(space *model.Space, spec templates.Volume, reach []model.Volume, namespace string) Use {
	scope := cmp.Or(spec.Scope, wire.PerSpace)
	if scope == wire.PerSpace {
		reach = slices.Concat(space.Volumes, reach)
	}
	if volume, found := find(reach, scope, spec.Name, spec.Type); found {
		return Use{Volume: volume, Fate: fateOfExisting(space, volume)}
	}
	id := model.NewID()
	return Use{Fate: wire.Created, Volume: model.Volume{
		ID: id, Scope: scope, OwnerID: space.OwnerID, Name: spec.Name, Type: spec.Type, Namespace: namespace, Source: r.nomad.VolumeSource(id),
	}}
}

func checkChoice(use Use, spec templates.Volume, namespace string) error {
	refuse := func(format string, args ...any) error {
		return wire.FieldErrors{"volumes." + spec.Name: fmt.Sprintf(format, args...)}
	}
	had, err := SpecOf(use.Volume)
	switch {
	case err != nil:
		return err
	case spec.Scope == wire.PerUser:
		return refuse("is one volume for all of a person's spaces, so it cannot be chosen for one")
	case use.Type != spec.Type:
		return refuse("must be a %s volume, and that is a %s volume", spec.Type, use.Type)
	case use.Namespace != namespace:
		return refuse("must be in namespace %q, and that is in %q", namespace, use.Namespace)
	case use.Fate == wire.Restored && had.PluginID != spec.PluginID:
		return refuse("is on plugin %q, and the snapshot on %q", spec.PluginID, had.PluginID)
	}
	return nil
}

func (u *Use) resize(asked int64, grow bool) {
	if u.Asked = asked; !u.isNew() {
		u.counted = u.Storage()
	}
	switch {
	case !u.Created() && u.SnapshotID == nil:
		u.WantedSize = asked
	case !u.Created(), grow && asked > u.WantedSize && u.Size > 0:
		if u.WantedSize = max(u.WantedSize, asked); u.Fate == wire.Kept && u.Created() {
			u.Fate = wire.Grown
		}
	}
}

// StoreVolumes makes the result's volumes those of the space. It checks each existing
// one again, since that was read before the transaction began.
func (result *Result) StoreVolumes(tx *model.Tx, space *model.Space) error {
	volumes := make([]model.Volume, len(result.Volumes))
	for i, use := range result.Volumes {
		var err error
		switch volumes[i] = use.Volume; {
		case use.isNew():
			err = tx.AddVolume(&volumes[i])
		case use.Fate != wire.Kept || !use.Created():
			err = tx.EditVolume(use.ID, use.takeOver)
		}
		if err != nil {
			return err
		}
	}
	return tx.SetVolumes(space, volumes)
}

func (u Use) takeOver(volume *model.Volume) error {
	if volume.Erasing || volume.Detached() != u.Detached() {
		return model.ErrStale // it was deleted, replaced or attached to another space just now
	}
	volume.Name, volume.OwnerID, volume.LastSpaceID, volume.LastSpaceName, volume.DetachedAt = u.Name, u.OwnerID, "", "", nil
	if volume.Created() || volume.SnapshotID != nil {
		volume.WantedSize = max(volume.WantedSize, u.WantedSize)
	} else {
		volume.WantedSize, volume.Spec = u.WantedSize, u.Spec
	}
	return nil
}
