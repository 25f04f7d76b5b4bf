package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// forget leaves a tombstone, since a submission that Nomad never answered may yet arrive there.
func (r *Reconciler) forget(ctx context.Context, space *model.Space) error {
	if err := r.release(ctx, space.ID, space.Namespace, space.SecretPaths); err != nil {
		return err
	}
	return r.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.Bury(space) })
}

// release drops what Nomad and this process hold for a space besides its job and volumes.
func (r *Reconciler) release(ctx context.Context, spaceID, namespace string, secretPaths []string) error {
	if err := r.Nomad.DeleteSecrets(ctx, namespace, secretPaths); err != nil {
		return err
	}
	r.Agents.Forget(spaceID)
	r.agentStarted.Delete(spaceID)
	return nil
}

// clearAway is the pass over a space that the database does not know. Its job is
// touched only if a tombstone says that someone asked for that.
func (r *Reconciler) clearAway(ctx context.Context, spaceID string) (again time.Duration, err error) {
	stone, err := r.DB.Read(ctx).Tombstone(spaceID)
	if errors.Is(err, model.ErrNotFound) {
		return never, nil
	}
	if err != nil {
		return never, err
	}
	ref := nomad.JobRef{SpaceID: spaceID, Namespace: stone.Namespace}
	job, err := r.observeJob(ctx, ref)
	switch {
	case err != nil:
		return never, err
	case !job.Exists, job.Foreign:
		return never, r.release(ctx, spaceID, stone.Namespace, stone.SecretPaths)
	case !job.Stopped:
		return 0, r.Nomad.Stop(ctx, ref)
	case !job.Quiet():
		return sweepInterval, nil // an event usually comes sooner
	}
	// Once the job is gone, nothing would lead another server back to its secrets.
	if err := r.release(ctx, spaceID, stone.Namespace, stone.SecretPaths); err != nil {
		return never, err
	}
	return never, r.Nomad.Purge(ctx, ref)
}
