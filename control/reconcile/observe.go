package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

func (r *Reconciler) observe(ctx context.Context, space *model.Space) (facts, error) {
	// The agent is read before Nomad, so its allocation is never newer than the job's state.
	f := facts{space: space, agent: r.Agents.State(space.ID), closing: r.closing.Load(), reachableSince: *r.reachableSince.Load()}
	if started, found := r.agentStarted.Load(space.ID); found {
		f.agentStarted = started.(time.Time)
	}
	launch, err := r.DB.Read(ctx).Launch(space.ID)
	if err != nil {
		return f, err
	}
	f.rendered, f.renderedAt = launch.Run == space.Run, launch.CreatedAt
	if f.setup, err = render.SetupOf(launch); err != nil {
		return f, err
	}
	if space.OwnerID == nil && !f.submitted() {
		if f.doubted, err = r.DB.Read(ctx).Doubted(space.ID); err != nil {
			return f, err
		}
	}
	if space.Wanted != model.WantRunning {
		if f.reserved, err = r.DB.Read(ctx).Reserved(space); err != nil {
			return f, err
		}
	}

	if f.handingOver() {
		f.outage = errNotAsked
	} else if f.job, f.outage = r.observeJob(ctx, render.JobOf(space), space.Lost...); f.outage == nil && f.needsVolumes() {
		f.volumes, f.outage = r.observeVolumes(ctx, space)
		f.heldBy = r.otherHolders(ctx, space, f.volumes)
	}
	f.now = time.Now()
	f.letDownSince = r.firstLetDown(f)
	if errors.Is(f.outage, nomad.ErrUnreachable) {
		r.reachableSince.Store(&f.now)
	}
	if f.outage == nil && f.agent.Connected && f.agent.AllocID != f.job.LiveAllocID() {
		r.Agents.Dismiss(space.ID, f.agent.AllocID)
	}
	return f, ctx.Err()
}

// observeJob reads a job, less the allocations whose node an admin has confirmed to be gone.
func (r *Reconciler) observeJob(ctx context.Context, ref nomad.JobRef, earlier ...model.LostAlloc) (nomad.JobState, error) {
	job, err := r.Nomad.Observe(ctx, ref)
	if err != nil {
		return job, err
	}
	for _, lost := range earlier {
		job.Recall(nomad.Lost(lost))
	}
	if len(job.OutOfContact) == 0 {
		return job, nil
	}
	gone, err := r.DB.Read(ctx).WrittenOff(ref.SpaceID)
	job.WriteOff(gone)
	return job, err
}

func (r *Reconciler) observeVolumes(ctx context.Context, space *model.Space) ([]nomad.VolumeState, error) {
	states := make([]nomad.VolumeState, len(space.Volumes))
	for i, volume := range space.Volumes {
		spec, err := render.SpecOf(volume)
		if err != nil {
			return nil, err
		}
		if states[i], err = r.Nomad.ObserveVolume(ctx, render.RefOf(volume), spec.PluginID); err != nil {
			return nil, fmt.Errorf("reading volume %q: %w", volume.Name, err)
		}
		if err := r.heedSilentWriters(ctx, &states[i], spec, space.ID); err != nil {
			return nil, err
		}
	}
	return states, nil
}

// heedSilentWriters takes a volume for unready while a space other than the asker
// may still have it mounted, although Nomad has released that space's claim.
func (r *Reconciler) heedSilentWriters(ctx context.Context, state *nomad.VolumeState, spec templates.Volume, askerID string) error {
	if !state.Exists || !forOneNode(spec) {
		return nil
	}
	spaces, err := r.DB.Read(ctx).SpacesWithLostAllocs()
	for _, space := range spaces {
		for _, lost := range space.Lost {
			if space.ID != askerID && slices.Contains(lost.Sources, state.Source) {
				state.Unready = fmt.Sprintf("space %s may still be writing to it on node %s, which is out of contact", space.FullName(), lost.Node)
			}
		}
	}
	return err
}

func forOneNode(spec templates.Volume) bool {
	return spec.Type == nomad.CSIVolume &&
		!slices.ContainsFunc(spec.Capabilities, func(c templates.Capability) bool { return strings.HasPrefix(c.AccessMode, "multi-node") })
}

// otherHolders names the other spaces that have a space's volumes, for as long as it waits for those.
func (r *Reconciler) otherHolders(ctx context.Context, space *model.Space, volumes []nomad.VolumeState) (held []string) {
	for i, volume := range volumes {
		for _, id := range volume.Holders {
			if holder, err := r.DB.Read(ctx).Space(id); err == nil && id != space.ID {
				held = append(held, fmt.Sprintf("space %s holds volume %q", holder.FullName(), space.Volumes[i].Name))
				break
			}
		}
	}
	return held
}
