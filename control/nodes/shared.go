package nodes

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	surveyLifetime = time.Second
	rightsLifetime = time.Minute
	watchRetry     = 3 * time.Second
)

// shared is one reading from Nomad that serves all who ask for a while. So does a failure, for a moment.
type shared[T any] struct {
	outdated atomic.Bool

	mu      sync.Mutex // held while reading, so that those who come meanwhile wait for the result
	value   T
	err     error
	expires time.Time
}

// get hands read the last good value. Others wait for the reading, so it does not end with ctx.
func (s *shared[T]) get(ctx context.Context, lifetime time.Duration, read func(context.Context, T) (T, error)) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outdated.Swap(false) || time.Now().After(s.expires) {
		var value T
		if value, s.err = read(context.WithoutCancel(ctx), s.value); s.err == nil {
			s.value = value
		} else {
			lifetime = surveyLifetime
		}
		s.expires = time.Now().Add(lifetime)
	}
	return s.value, s.err
}

func (s *Service) survey(ctx context.Context) (*nomad.Survey, error) {
	// What another server changes must show here at once too.
	s.listen.Do(func() {
		s.Hub.Watch(context.WithoutCancel(ctx), func(changed model.Changed) bool {
			if changed.Subject == model.NodeChanged {
				s.surveys.outdated.Store(true)
			}
			return false
		})
	})
	return s.surveys.get(ctx, surveyLifetime, s.Nomad.Survey)
}

func (s *Service) missingRights(ctx context.Context) ([]nomad.Right, error) {
	return s.rights.get(ctx, rightsLifetime, func(ctx context.Context, _ []nomad.Right) ([]nomad.Right, error) {
		return s.Nomad.MissingNodeRights(ctx)
	})
}

// changed outdates the survey, and has this server's viewers look again.
func (s *Service) changed() {
	s.surveys.outdated.Store(true)
	s.Hub.Publish(model.Changed{Subject: model.NodeChanged})
}

// viewers keeps one watch on Nomad for as long as anyone on this server looks at the cluster.
type viewers struct {
	mu    sync.Mutex
	count int
	stop  context.CancelFunc
}

func (v *viewers) join(ctx context.Context, watch func(context.Context)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.count++; v.count == 1 {
		var watching context.Context
		watching, v.stop = context.WithCancel(context.WithoutCancel(ctx))
		go watch(watching)
	}
	context.AfterFunc(ctx, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.count--; v.count == 0 {
			v.stop()
		}
	})
}

// Watch signals each change to the nodes or to what runs on them, until ctx ends.
func (s *Service) Watch(ctx context.Context, who model.Actor) (<-chan struct{}, error) {
	if err := access.RequireRead(who, access.ManageCluster); err != nil {
		return nil, err
	}
	signal := s.Hub.Watch(ctx, concernsCluster)
	s.viewers.join(ctx, s.watchNomad)
	return signal, nil
}

func concernsCluster(changed model.Changed) bool {
	return changed.Subject == model.NodeChanged || changed.Subject == model.SpaceChanged
}

func (s *Service) watchNomad(ctx context.Context) {
	for {
		// Viewers learn of the trouble, and of its end, by looking again.
		_ = s.Nomad.WatchCluster(ctx, s.changed)
		select {
		case <-time.After(watchRetry):
			s.changed()
		case <-ctx.Done():
			return
		}
	}
}
