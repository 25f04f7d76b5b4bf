package pools

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	// Globals, secrets and job defaults change unannounced. A claim checks them itself.
	lookInterval = 2 * time.Second
	// headStart is how long a claimant's first command has the machine to itself.
	headStart = 300 * time.Millisecond
	// Claims that never pause put off a refill for no longer than this.
	longestDelay = time.Second
	// startsAtOnce keeps a large pool from crowding out the starts that people wait for.
	startsAtOnce = 8

	longestReason = 2000
)

// Run keeps every pool full of current spaces, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var lastClaim atomic.Pointer[time.Time]
	lastClaim.Store(&time.Time{})
	changed := s.Hub.Watch(ctx, func(changed model.Changed) bool {
		if changed.Subject == model.PoolChanged && changed.OwnerID != "" {
			lastClaim.Store(new(time.Now()))
		}
		return concernsPools(changed)
	})
	for ticks := time.Tick(lookInterval); ctx.Err() == nil; {
		for began := time.Now(); time.Since(*lastClaim.Load()) < headStart && time.Since(began) < longestDelay; {
			time.Sleep(headStart - time.Since(*lastClaim.Load()))
		}
		if err := s.tendAll(ctx); err != nil && ctx.Err() == nil {
			s.Log.Error("tending warm pools", "error", err)
		}
		select {
		case <-changed:
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// Doubt must come before Run and before any space is reconciled, since the database may be older than what happened in the spaces.
func (s *Service) Doubt(ctx context.Context) {
	for {
		err := s.DB.Change(ctx, model.System, (*model.Tx).DoubtWarmSpaces)
		if err == nil || ctx.Err() != nil {
			return
		}
		s.Log.Error("taking up warm pools", "error", err)
		select {
		case <-time.After(lookInterval):
		case <-ctx.Done():
		}
	}
}

func (s *Service) tendAll(ctx context.Context) error {
	surveys, err := s.survey(ctx, "")
	for _, pool := range surveys {
		err = errors.Join(err, s.tend(ctx, pool))
	}
	return err
}

// tend takes a pool one step further. Each step is announced, which brings the next.
func (s *Service) tend(ctx context.Context, pool *survey) error {
	if len(pool.vouched)+len(pool.unvouched) > 0 {
		return s.DB.Change(ctx, model.System, pool.settleDoubts)
	}
	if len(pool.dead) > 0 {
		return s.setBack(ctx, pool, s.causeOfDeath(ctx, pool.dead[0]), pool.dead)
	}
	living := slices.Concat(pool.warm, pool.starting)
	if unwanted := slices.Concat(pool.outdated, living[min(pool.Size, len(living)):]); len(unwanted) > 0 {
		return s.DB.Change(ctx, model.System, func(tx *model.Tx) error { return discard(tx, unwanted) })
	}
	if !pool.wantsAnother(model.Now()) {
		return nil
	}
	// An outage is no fault of the pool's.
	if err := s.add(ctx, pool); err != nil && !errors.Is(err, nomad.ErrUnreachable) {
		return s.setBack(ctx, pool, err.Error(), nil)
	}
	return nil
}

func (p *survey) wantsAnother(now time.Time) bool {
	switch {
	case p.obstacle != nil || len(p.warm)+len(p.starting) >= p.Size:
		return false
	case p.failing():
		return len(p.starting) == 0 && !now.Before(p.retryAt())
	}
	return len(p.starting) < startsAtOnce
}

func (s *Service) add(ctx context.Context, pool *survey) error {
	id := model.NewID()
	space := &model.Space{
		ID: id, Name: id, TemplateID: pool.TemplateID, Template: pool.template, Version: pool.version.Number, Variables: pool.variables,
	}
	space.Want(model.WantRunning)
	result, recipe, err := s.Renderer.Warm(ctx, pool.source, space, pool.inputs)
	if err != nil {
		return err
	}
	space.Namespace = result.Namespace
	return s.DB.Change(ctx, model.System, func(tx *model.Tx) error {
		return tx.OffRecord(func() error {
			if err := tx.AddSpace(space); err != nil {
				return err
			}
			if err := result.Store(tx, space); err != nil {
				return err
			}
			return tx.AddWarmSpace(&model.WarmSpace{SpaceID: id, TemplateID: pool.TemplateID, Preset: pool.Preset, Recipe: recipe})
		})
	})
}

// settleDoubts erases nothing, since a space that is discarded while in doubt leaves its volumes.
func (p *survey) settleDoubts(tx *model.Tx) error {
	for _, warm := range p.vouched {
		if err := tx.VouchFor(warm); err != nil {
			return err
		}
	}
	return discard(tx, p.unvouched)
}

func discard(tx *model.Tx, spaces []*model.Space) error {
	for _, space := range spaces {
		if err := tx.Discard(space.ID); err != nil {
			return err
		}
	}
	return nil
}

// setBack records a failure together with the discarding of the spaces that failed, so that it counts once.
func (s *Service) setBack(ctx context.Context, pool *survey, reason string, dead []*model.Space) error {
	setback := &model.Setback{Reason: plain.Text(reason, longestReason), Failures: 1, At: model.Now(), Inputs: pool.inputs.Digest(nil)}
	// A space that dies soon after it became warm has mended nothing.
	if pool.Setback != nil && (pool.failing() || setback.At.Sub(pool.retryAt()) < slowestRetry) {
		setback.Failures += pool.Setback.Failures
	}
	pool.Setback = setback
	return s.DB.Change(ctx, model.System, func(tx *model.Tx) error {
		if err := tx.SaveSetback(&pool.Pool); err != nil {
			return err
		}
		return discard(tx, dead)
	})
}

// causeOfDeath quotes the space's logs unless its reason does, since nobody can read them once it is gone.
func (s *Service) causeOfDeath(ctx context.Context, space *model.Space) string {
	if space.State != wire.Failed {
		return "A warm space was lost: " + space.Reason
	}
	reason := space.Reason
	logs, err := s.DB.Read(ctx).SavedLogs(space.ID)
	if err != nil || strings.Contains(reason, "\n") {
		return reason
	}
	for _, task := range slices.Sorted(maps.Keys(logs)) {
		reason += "\n" + plain.LastLines(logs[task])
	}
	return reason
}
