package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func (e *exam) checkClaims(ctx context.Context, volume *model.Volume, ref nomad.VolumeRef) error {
	claims, err := e.Nomad.Claims(ctx, ref)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		gone, err := e.DB.Read(ctx).WrittenOff(claim.SpaceID)
		if err != nil {
			return err
		}
		if !claim.Live && time.Since(claim.Since) > patience || claim.OutOfContact && slices.Contains(gone, claim.AllocID) {
			shared := slices.ContainsFunc(claims, func(other nomad.Claim) bool { return other.Live && !other.OutOfContact && other.NodeID == claim.NodeID })
			e.foundStaleClaim(volume, ref, claim, shared)
		}
	}
	return nil
}

func (e *exam) foundStaleClaim(volume *model.Volume, ref nomad.VolumeRef, claim nomad.Claim, nodeUsesIt bool) {
	subject := volume.ID + "-" + claim.AllocID
	finding := wire.Finding{
		Kind: wire.StaleClaim, Title: describe(volume) + " has a stale claim",
		Detail: fmt.Sprintf("Allocation %s runs no more but still holds %s, which keeps it from being mounted elsewhere or erased.", claim.AllocID, ref.Source),
		Remedy: "See that the storage plugin is healthy, and run \"nomad system gc\".",
	}
	// A volume is detached from a whole node, so that is no remedy while something there has it rightly.
	if claim.NodeID == "" || nodeUsesIt {
		e.found(subject, finding, nil)
		return
	}
	finding.Remedy = "See that the storage plugin is healthy, then release the claim."
	finding.Action = &wire.Action{Label: "Release the claim", Consequence: "this has the storage plugin detach the volume from node " + claim.Node + ". Its data stays"}
	release := e.detach
	if claim.OutOfContact {
		finding.Remedy = "Nomad keeps the claims of a node for as long as it expects the node back. Have it forget the node."
		finding.Action.Consequence = "this has Nomad forget node " + claim.Node + ", and give up every allocation there, whether Yurt's or not. The volume's data stays"
		release = e.forgetNode
	}
	e.found(subject, finding, func(ctx context.Context, _ model.Actor, _ wire.Fix) error { return release(ctx, ref, claim) })
}

func (s *Service) detach(ctx context.Context, ref nomad.VolumeRef, claim nomad.Claim) error {
	err := s.Nomad.Detach(ctx, ref, claim.NodeID)
	if nomad.IsRefusal(err) {
		return model.Errorf(model.ErrConflict, "Nomad keeps the claim (%v). It tries to release it every five minutes, and at once on \"nomad system gc\"", err)
	}
	return err
}

func (s *Service) forgetNode(ctx context.Context, _ nomad.VolumeRef, claim nomad.Claim) error {
	err := s.Nomad.ForgetNode(ctx, claim.NodeID)
	if nomad.IsRefusal(err) {
		return model.Errorf(model.ErrConflict, "%v. Give the token node { policy = \"write\" }, or with one that has it run: nomad operator api -X PUT /v1/node/%s/purge",
			err, claim.NodeID)
	}
	return err
}
