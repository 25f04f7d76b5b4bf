package agents

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Anyone can present an unknown key, and must not be able to flood Nomad with that.
const keyFetchInterval = time.Second

// keyring holds Nomad's signing keys. They are stored, so that agents can reconnect while Nomad is down.
type keyring struct {
	mu      sync.Mutex
	keys    nomad.SigningKeys
	fetched time.Time
}

var errNotAnAgent = model.Errorf(model.ErrSignedOut, "this is not the identity of a space's current allocation")

// Admit checks an agent's workload identity. It is good for one allocation of one space.
func (r *Registry) Admit(ctx context.Context, token string) (nomad.Identity, error) {
	identity, err := r.verify(ctx, token)
	if err != nil {
		return identity, err
	}
	var space *model.Space
	err = r.admitting.pass(ctx, func() (err error) {
		space, err = r.DB.Read(ctx).Space(identity.SpaceID)
		return err
	})
	if errors.Is(err, model.ErrNotFound) || err == nil && space.Namespace != identity.Namespace {
		return identity, errNotAnAgent
	}
	if err != nil || space.AllocID == identity.AllocID {
		return identity, err
	}
	// The agent may be quicker than the reconciler.
	job, err := r.Nomad.Observe(ctx, identity.JobRef)
	if err == nil && job.LiveAllocID() != identity.AllocID {
		return identity, errNotAnAgent
	}
	return identity, err
}

func (r *Registry) verify(ctx context.Context, token string) (nomad.Identity, error) {
	r.keyring.mu.Lock()
	keys := r.keyring.keys
	r.keyring.mu.Unlock()

	identity, err := r.Nomad.Verify(token, keys)
	if errors.Is(err, nomad.ErrUnknownKey) {
		if keys, err = r.refreshKeys(ctx); err != nil {
			return identity, err
		}
		identity, err = r.Nomad.Verify(token, keys)
	}
	if err != nil || identity.AllocID == "" {
		return identity, errNotAnAgent
	}
	return identity, nil
}

func (r *Registry) refreshKeys(ctx context.Context) (nomad.SigningKeys, error) {
	r.keyring.mu.Lock()
	defer r.keyring.mu.Unlock()
	if time.Since(r.keyring.fetched) < keyFetchInterval {
		return r.keyring.keys, nil
	}
	r.keyring.fetched = time.Now()
	keys, err := r.Nomad.SigningKeys(ctx)
	if err != nil {
		return keys, err
	}
	r.keyring.keys = keys
	return keys, r.DB.Change(ctx, model.System, func(tx *model.Tx) error { return tx.SetSetting(model.NomadSigningKeys, keys) })
}
