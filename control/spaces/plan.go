package spaces

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// plan describes an update for the person who is about to make it.
func (s *Service) plan(ctx context.Context, u update) wire.Plan {
	plan := wire.Plan{
		FromVersion: u.before.Version, ToVersion: u.after.Version,
		Variables: variableChanges(u.before.Variables, u.after.Variables), Volumes: volumeFates(u.before, u.result.Volumes),
	}
	var oldJob, oldScripts string
	// If the old version no longer renders, all of the new one is shown.
	if source, err := s.Renderer.Source(ctx, u.before); err == nil {
		if old, err := s.Renderer.Draft(ctx, source, u.before, render.Options{}); err == nil {
			oldJob, oldScripts = old.Job.Outline(), old.Setup.Outline()
		}
	}
	// Each line of an outline has its whole path, so it needs no context. Edits that Lines made always apply.
	plan.JobDiff, _ = udiff.ToUnified("before", "after", oldJob, udiff.Lines(oldJob, u.result.Job.Outline()), 0)
	plan.ScriptsDiff = udiff.Unified("before", "after", oldScripts, u.result.Setup.Outline())
	plan.Changes = plan.ToVersion != plan.FromVersion || len(plan.Variables) > 0 ||
		slices.ContainsFunc(plan.Volumes, func(volume wire.VolumeFate) bool { return volume.Fate != wire.Kept })
	plan.Restarts = plan.Changes && (u.before.Wanted == model.WantRunning || u.before.State == wire.Failed)
	// The diffs follow from these, and may name volumes whose IDs are not settled yet.
	essence := render.Encode([]any{plan.FromVersion, plan.ToVersion, plan.Restarts, plan.Variables, plan.Volumes})
	plan.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(essence)))
	return plan
}

func variableChanges(before, after wire.Values) []wire.VariableChange {
	either := wire.Values{}
	maps.Copy(either, before)
	maps.Copy(either, after)
	changes := []wire.VariableChange{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if !wire.SameValue(before[name], after[name]) {
			changes = append(changes, wire.VariableChange{Name: name, From: before[name], To: after[name]})
		}
	}
	return changes
}

func volumeFates(before *model.Space, uses []render.Use) []wire.VolumeFate {
	fates := []wire.VolumeFate{}
	for _, use := range uses {
		fates = append(fates, use.Describe())
	}
	for _, old := range before.Volumes {
		if !slices.ContainsFunc(uses, func(use render.Use) bool { return use.ID == old.ID }) {
			fate := wire.VolumeFate{Name: old.Name, Fate: wire.Detached, Detail: "is detached, and kept with its data as " + old.ID}
			if old.Scope != wire.PerSpace {
				fate.Detail = "is no longer mounted here, and stays as it is"
			} else if !old.Created() && old.SnapshotID == nil {
				fate.Detail = "is dropped; it was never created"
			}
			fates = append(fates, fate)
		}
	}
	return fates
}
