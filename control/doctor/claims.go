package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

func (e *exam) checkClaims(ctx context.Context, volume *model.Volume, held nomad.HeldVolume) error {
	claims, err := e.Nomad.Claims(ctx, held.VolumeRef)
	if err != nil {
		return err
	}
	var stale []string
	for _, claim := range claims {
		gone, err := e.DB.Read(ctx).WrittenOff(claim.SpaceID)
		if err != nil {
			return err
		}
		if !claim.Live && time.Since(claim.Since) > patience || claim.OutOfContact && slices.Contains(gone, claim.AllocID) {
			stale = append(stale, claim.AllocID)
		}
	}
	spec, err := render.SpecOf(*volume)
	if err != nil || len(stale) == 0 {
		return err
	}
	finding := wire.Finding{
		Kind: wire.StaleClaim, Title: describe(volume) + " has a stale claim",
		Detail: fmt.Sprintf("%s is still held for what runs no more (allocation %s), so it may be neither mounted elsewhere nor erased.",
			held.Source, english.WordSeries(stale, "and")),
		Remedy: "Nomad releases a claim by itself once the storage plugin has detached the volume, so read the plugin's log. If it never will, ",
	}
	var release cure
	switch {
	case len(stale) < len(claims):
		finding.Remedy += "stop the spaces that use the volume, and the claim can be released here."
	case !held.Ours || len(nomad.SecretsIn(spec.Secrets)) > 0:
		finding.Remedy += `note the volume's external ID and context, run "nomad volume deregister -force", and register it again with its secrets.`
	default:
		finding.Remedy += "release the claim."
		finding.Action = &wire.Action{
			Label: "Release the claim",
			Consequence: "this has Nomad forget the volume with its claims, and registers it again. Its data stays. " +
				"It is not detached from its last node, which may have to be done at the storage provider",
		}
		release = func(ctx context.Context, who model.Actor, _ wire.Fix) error { return e.release(ctx, who, volume, spec) }
	}
	e.found(volume.ID, finding, release)
	return nil
}

// release stores the registration first. If it is cut short, the volume is found missing, with an action that registers it.
func (s *Service) release(ctx context.Context, who model.Actor, volume *model.Volume, spec templates.Volume) error {
	ctx = context.WithoutCancel(ctx)
	registration, err := s.Nomad.Registration(ctx, render.RefOf(*volume), spec)
	if nomad.IsRefusal(err) {
		return model.Errorf(model.ErrConflict, "the claim cannot be released now: %v", err)
	}
	if err != nil {
		return err
	}
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.SaveRegistration(volume.ID, registration) }); err != nil {
		return err
	}
	if err := s.Nomad.DropClaims(ctx, render.RefOf(*volume)); err != nil {
		return err
	}
	return s.register(ctx, who, volume.ID, registration)
}

func (s *Service) register(ctx context.Context, who model.Actor, volumeID, registration string) error {
	if err := s.Nomad.Register(ctx, registration); err != nil {
		return err
	}
	return s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.RemoveRegistration(volumeID) })
}
