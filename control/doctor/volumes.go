package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/volumes"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// place tells a volume from the others in its namespace.
type place struct{ kind, source string }

func (e *exam) checkVolumes(ctx context.Context, namespace string) error {
	held, err := e.Nomad.Volumes(ctx, namespace)
	if err != nil {
		return err
	}
	now, err := e.DB.Read(ctx).Volumes(model.VolumeFilter{})
	if err != nil {
		return err
	}
	before, after, inNomad := byPlace(e.volumes, namespace), byPlace(now, namespace), map[string]bool{}
	for _, volume := range held {
		at := place{volume.Type, volume.Source}
		inNomad[volume.ID] = true
		switch record := cmp.Or(after[at], before[at]); {
		case record == nil && volume.Ours:
			e.foundOrphanedVolume(volume.VolumeRef, nil)
		case record != nil && record.Stray() && !record.Erasing:
			e.foundOrphanedVolume(volume.VolumeRef, record)
		case record != nil && !record.Unclaimed() && volume.Claims > running(record.Spaces):
			if err := e.checkClaims(ctx, record, volume); err != nil {
				return err
			}
		}
	}
	for _, volume := range now {
		earlier := before[place{volume.Type, volume.Source}]
		deleting := slices.ContainsFunc(volume.Spaces, func(space model.Space) bool { return space.Wanted == model.WantDeleted })
		if volume.Namespace == namespace && earlier != nil && earlier.Created() && !inNomad[volume.NomadID] && !volume.Erasing && !deleting && !volume.Unclaimed() {
			e.foundMissingVolume(ctx, &volume)
		}
	}
	return nil
}

func byPlace(volumes []model.Volume, namespace string) map[place]*model.Volume {
	found := map[place]*model.Volume{}
	for i, volume := range volumes {
		if volume.Namespace == namespace {
			found[place{volume.Type, volume.Source}] = &volumes[i]
		}
	}
	return found
}

func running(spaces []model.Space) (count int) {
	for _, space := range spaces {
		if space.State == wire.Running {
			count++
		}
	}
	return count
}

func describe(volume *model.Volume) string {
	switch {
	case volume.Scope == wire.PerSpace && len(volume.Spaces) > 0:
		return fmt.Sprintf("Volume %q of space %s", volume.Name, volume.Spaces[0].FullName())
	case volume.Stray():
		return fmt.Sprintf("Volume %q of warm space %s", volume.Name, volume.LastSpaceID)
	case volume.OwnerID != nil:
		return fmt.Sprintf("Volume %q of %s", volume.Name, volume.Owner.Username)
	}
	return fmt.Sprintf("Shared volume %q", volume.Name)
}

func (e *exam) foundMissingVolume(ctx context.Context, volume *model.Volume) {
	again := "under that ID"
	if volume.Type == nomad.HostVolume {
		again = "under a new name, and have its space adopt that" // Nomad chooses such a volume's ID
	}
	finding := wire.Finding{
		Kind: wire.MissingVolume, Title: describe(volume) + " is missing from Nomad",
		Detail: fmt.Sprintf("Namespace %q has no %s volume %s. A space that needs it fails to start, rather than get an empty one.",
			volume.Namespace, volume.Type, volume.NomadID),
		Remedy: fmt.Sprintf("If the storage still exists, register it again with \"nomad volume register\" %s. "+
			"If not, give its space another volume, or delete the space or the volume.", again),
	}
	var register cure
	if registration, err := e.DB.Read(ctx).Registration(volume.ID); err == nil {
		finding.Remedy = "The release of a claim on it may have been cut short. Register it again."
		finding.Action = &wire.Action{Label: "Register it again", Consequence: "this tells Nomad of the same storage as before"}
		register = func(ctx context.Context, who model.Actor, _ wire.Fix) error {
			return e.register(ctx, who, volume.ID, registration)
		}
	}
	e.found(volume.ID, finding, register)
}

// foundOrphanedVolume is given the volume's record if it is a stray, and nil if the database does not know it.
func (e *exam) foundOrphanedVolume(ref nomad.VolumeRef, stray *model.Volume) {
	finding := wire.Finding{
		Kind: wire.OrphanedVolume, Title: "A volume belongs to no one",
		Detail: fmt.Sprintf("This installation created the %s volume %s in namespace %q, but the database does not know it. It may hold someone's files.",
			ref.Type, ref.Source, ref.Namespace),
	}
	remedy := "Take it back for the person whose files it holds. They can then attach it to a space, or delete it."
	if stray != nil {
		finding.Detail = describe(stray) + " was kept, since that space ended before it could show that nobody had claimed it."
		remedy = fmt.Sprintf("Unless the database was put back to an earlier time, it holds nobody's files: erase it with \"yurt volume delete %s\". "+
			"Otherwise take it back for the person whose files it holds.", stray.ID)
	}
	if job := cmp.Or(e.orphanUsing[ref.Source], e.orphanUsing[ref.ID]); job != nil {
		finding.Detail += fmt.Sprintf(" It is a volume of job %q, which is named after its owner and space.", job.Name)
		if !job.Ended() {
			finding.Remedy = "Note whose it is, and remove that job, which may be writing to it. Then it can be taken back."
			e.found(ref.Source, finding, nil)
			return
		}
	}
	finding.Remedy = remedy
	finding.Action = &wire.Action{
		Label: "Take it back", NeedsOwner: true,
		Consequence: "this lists the volume as a detached one of its new owner, who can then read all that is in it",
	}
	e.found(ref.Source, finding, func(ctx context.Context, who model.Actor, fix wire.Fix) error {
		return e.takeBack(ctx, who, ref, stray, fix)
	})
}

func (s *Service) takeBack(ctx context.Context, who model.Actor, ref nomad.VolumeRef, stray *model.Volume, fix wire.Fix) error {
	if names.Fold(fix.Owner) == "" {
		return wire.FieldErrors{"owner": "is required, since Nomad does not say whose a volume is"}
	}
	owner, err := s.DB.Read(ctx).UserNamed(fix.Owner)
	if err != nil {
		return err
	}
	name, err := names.Storage.Check("name", cmp.Or(fix.Name, "recovered"))
	if err != nil {
		return err
	}
	if stray != nil {
		return s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.GiveStray(stray.ID, owner, name) })
	}
	volume, err := volumes.InNomad(ctx, s.Nomad, wire.PerSpace, "volume", []string{ref.Namespace}, ref.Source)
	if err != nil {
		return err
	}
	volume.Name, volume.OwnerID, volume.DetachedAt = name, &owner.ID, new(model.Now())
	return s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.AddVolume(&volume) })
}
