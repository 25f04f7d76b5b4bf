package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func (e *exam) checkJobs(ctx context.Context, namespace string) error {
	jobs, err := e.Nomad.Jobs(ctx, namespace)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, space := range e.spaces {
		known[space.ID] = true
	}
	for _, job := range jobs {
		if known[job.SpaceID] {
			continue
		}
		_, err := e.DB.Read(ctx).Space(job.SpaceID)
		if errors.Is(err, model.ErrNotFound) {
			err = e.foundOrphanedJob(ctx, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exam) foundOrphanedJob(ctx context.Context, job nomad.HeldJob) error {
	uses, err := e.Nomad.Uses(ctx, job.JobRef)
	if err != nil {
		return err
	}
	for _, volume := range uses.Volumes {
		e.orphanUsing[volume] = &job
	}
	finding := wire.Finding{
		Kind: wire.OrphanedJob, Title: fmt.Sprintf("Job %q belongs to no space", job.Name),
		Detail: fmt.Sprintf("This installation submitted %s to namespace %q, where it is %s, but the database does not know its space. "+
			"That happens when an older database is restored.", job.ID, job.Namespace, job.Status),
	}
	if _, err := e.DB.Read(ctx).Tombstone(job.SpaceID); err == nil {
		finding.Detail = fmt.Sprintf("Yurt has been asked to remove %s from namespace %q.", job.ID, job.Namespace)
		finding.Remedy = "Wait: it is purged as soon as its processes have ended."
		e.found(job.SpaceID, finding, nil)
		return nil
	}
	finding.Remedy = "Restore a database that knows the space, or remove the job."
	finding.Action = &wire.Action{
		Label:       "Remove the job",
		Consequence: "this stops the job, waits for its processes to end, and purges it with its logs and secrets. Its volumes stay",
	}
	e.found(job.SpaceID, finding, func(ctx context.Context, who model.Actor, _ wire.Fix) error {
		return e.DB.Change(ctx, who, func(tx *model.Tx) error {
			return tx.AddTombstone(model.Tombstone{SpaceID: job.SpaceID, Namespace: job.Namespace, SecretPaths: uses.SecretPaths})
		})
	})
	return nil
}

func (e *exam) checkDeletions() {
	for _, space := range e.spaces {
		if space.Wanted != model.WantDeleted || !space.IsRetrying() && time.Since(space.WantedAt) < patience {
			continue
		}
		if len(space.Lost) > 0 {
			continue // its node is the finding, and abandoning it would lift the hold on its disks
		}
		e.found(space.ID, wire.Finding{
			Kind: wire.StuckDeletion, Title: fmt.Sprintf("The deletion of space %s does not finish", space.FullName()), Detail: space.Reason,
			Remedy: "Mend what it waits for, and the deletion finishes by itself. If that cannot be done, abandon the space.",
			Action: &wire.Action{
				Label: "Abandon the space",
				Consequence: "this forgets the space at once. Those of its volumes that are not erased yet are detached and keep their data, " +
					"and its job is removed when Nomad allows",
			},
		}, func(ctx context.Context, who model.Actor, _ wire.Fix) error {
			return e.DB.Change(ctx, who, func(tx *model.Tx) error { return abandon(tx, space.ID) })
		})
	}
}

func abandon(tx *model.Tx, spaceID string) error {
	space, err := tx.Space(spaceID)
	if err != nil {
		return err
	}
	if err := tx.SetVolumes(space, nil); err != nil {
		return err
	}
	return tx.Bury(space)
}

func (e *exam) checkNodes(ctx context.Context, allocs []nomad.HeldAlloc) error {
	byNode := map[string][]nomad.HeldAlloc{}
	for _, alloc := range allocs {
		if !alloc.OutOfContact {
			continue
		}
		gone, err := e.DB.Read(ctx).WrittenOff(alloc.SpaceID)
		if err != nil {
			return err
		}
		if !slices.Contains(gone, alloc.ID) {
			byNode[alloc.NodeID] = append(byNode[alloc.NodeID], alloc)
		}
	}
	for _, nodeID := range slices.Sorted(maps.Keys(byNode)) {
		e.foundSilentNode(ctx, nodeID, byNode[nodeID])
	}
	return nil
}

func (e *exam) foundSilentNode(ctx context.Context, nodeID string, allocs []nomad.HeldAlloc) {
	var held []string
	alive := false
	for _, alloc := range allocs {
		name := e.Nomad.JobID(alloc.SpaceID)
		if space, err := e.DB.Read(ctx).Space(alloc.SpaceID); err == nil {
			name = space.FullName()
		}
		agent := e.Agents.State(alloc.SpaceID)
		held, alive = append(held, name), alive || agent.Connected && agent.AllocID == alloc.ID
	}
	slices.Sort(held)
	finding := wire.Finding{
		Kind: wire.SilentNode, Title: fmt.Sprintf("Node %s is out of contact", allocs[0].Node),
		Detail: fmt.Sprintf("It may still be running %s. To keep a second writer off their disks, they are neither moved nor counted as stopped.",
			english.WordSeries(slices.Compact(held), "and")),
	}
	if alive {
		finding.Remedy = "The machine is up, since spaces on it still talk to Yurt. Bring back its Nomad client, or its network path to Nomad's servers."
		e.found(nodeID, finding, nil)
		return
	}
	finding.Remedy = "Bring the node back, and its spaces go on as they were. If it is lost, make sure that it is switched off, then confirm that."
	if slices.ContainsFunc(allocs, func(alloc nomad.HeldAlloc) bool { return alloc.Forgotten }) {
		finding.Remedy = "Nomad has forgotten some of what ran there, and will not say when that ends. Confirm once the node is switched off, or is back in contact."
	}
	finding.Action = &wire.Action{
		Label: "Confirm that it is gone",
		Consequence: "this counts the node's spaces as ended, so that stops and deletions go on, and those that ran start again wherever their volumes can be had. " +
			"If the node does still run them, two copies may write to one disk and damage it",
	}
	e.found(nodeID, finding, func(ctx context.Context, who model.Actor, _ wire.Fix) error {
		return e.DB.Change(ctx, who, func(tx *model.Tx) error { return writeOff(tx, allocs) })
	})
}

func writeOff(tx *model.Tx, allocs []nomad.HeldAlloc) error {
	told := map[string]bool{}
	for _, alloc := range allocs {
		if err := tx.WriteOff(alloc.SpaceID, alloc.ID); err != nil {
			return err
		}
		space, err := tx.Space(alloc.SpaceID)
		if errors.Is(err, model.ErrNotFound) || told[alloc.SpaceID] {
			continue
		}
		if err != nil {
			return err
		}
		// Nomad does not replace such an allocation, so it takes a new run.
		if told[space.ID] = true; space.Wanted == model.WantRunning {
			space.Want(model.WantRunning)
		}
		if err := errors.Join(tx.SaveSpace(space), tx.Note(space, wire.Requested, fmt.Sprintf("Confirmed that node %s is gone", alloc.Node))); err != nil {
			return err
		}
	}
	return nil
}
