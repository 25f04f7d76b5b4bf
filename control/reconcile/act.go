package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func (r *Reconciler) act(ctx context.Context, f facts, next step) error {
	space := f.space
	switch next.action {
	case renderJob:
		return r.render(ctx, space)
	case createVolume:
		return r.createVolume(ctx, f, next.volume)
	case submitJob:
		return r.submit(ctx, f)
	case adoptJob:
		return r.markSubmitted(ctx, space)
	case runAgain:
		return r.runAgain(ctx, space)
	case startAgent:
		r.agentStarted.Store(space.ID, time.Now())
		return r.Nomad.StartAgent(ctx, space.Namespace, f.job.Alloc.ID, f.job.Task)
	case handOver:
		r.Agents.Refresh(ctx, model.SpaceFilter{ID: space.ID})
	case askToStop:
		return r.Agents.AskToStop(ctx, space)
	case stopJob:
		return r.Nomad.Stop(ctx, render.JobOf(space))
	case dropSecrets:
		return r.dropSecrets(ctx, space)
	case purgeJob:
		return r.Nomad.Purge(ctx, render.JobOf(space))
	case deleteVolume:
		return r.withVolume(ctx, space.Volumes[next.volume].ID, func(v heldVolume) error {
			if !slices.ContainsFunc(v.Spaces, func(user model.Space) bool { return user.ID == space.ID }) {
				return model.ErrStale // the space was abandoned meanwhile, to keep this very data
			}
			return r.erase(ctx, v)
		})
	case vouch:
		warm := model.WarmSpace{SpaceID: space.ID, TemplateID: space.TemplateID}
		return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.VouchFor(warm) })
	case disown:
		if err := r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.Disown(space.ID) }); err != nil {
			return err
		}
		r.Agents.Forget(space.ID)
	case forgetSpace:
		return r.forget(ctx, space)
	}
	return nil
}

func (r *Reconciler) render(ctx context.Context, space *model.Space) error {
	result, err := r.Renderer.Space(ctx, space, render.Options{})
	if err != nil {
		return err
	}
	// A copy, so that after a refusal the space is still as it is stored, and the failure can be saved on it.
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return result.Store(tx, new(*space)) })
}

func (r *Reconciler) createVolume(ctx context.Context, f facts, index int) error {
	nodeID := ""
	for _, sibling := range f.volumes {
		nodeID = cmp.Or(nodeID, sibling.NodeID) // a job can run only where all of its host volumes are
	}
	return r.withVolume(ctx, f.space.Volumes[index].ID, func(v heldVolume) error { return r.create(ctx, v, nodeID) })
}

func (r *Reconciler) submit(ctx context.Context, f facts) error {
	launch, err := r.DB.Read(ctx).Launch(f.space.ID)
	if err != nil {
		return err
	}
	secrets, err := r.Values.Reveal(ctx, f.space.OwnerID, nomad.SecretsIn(f.setup.Secrets))
	if err != nil {
		return err
	}
	for _, task := range f.setup.Secrets {
		if err := r.Nomad.PutSecrets(ctx, f.space.Namespace, task, secrets); err != nil {
			return fmt.Errorf("handing secrets to Nomad: %w", err)
		}
	}
	submission := nomad.Submission{Job: []byte(launch.Job), Replaces: f.job.Revision, Volumes: map[string]nomad.VolumeState{}}
	for i, volume := range f.space.Volumes {
		submission.Volumes[volume.Name] = f.volumes[i]
	}
	if err := r.Nomad.Submit(ctx, render.JobOf(f.space), submission); err != nil {
		return err
	}
	return r.markSubmitted(ctx, f.space)
}

func (r *Reconciler) markSubmitted(ctx context.Context, space *model.Space) error {
	r.agentStarted.Delete(space.ID)
	space.SubmittedRun, space.AllocID = space.Run, ""
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.SaveSpace(space) })
}

// dropSecrets takes a stopped space's secrets out of Nomad. Its next start hands them over afresh.
func (r *Reconciler) dropSecrets(ctx context.Context, space *model.Space) error {
	if err := r.Nomad.DeleteSecrets(ctx, space.Namespace, space.SecretPaths); err != nil {
		return err
	}
	space.SecretPaths = nil
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.SaveSpace(space) })
}
