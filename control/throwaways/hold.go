package throwaways

import (
	"context"
	"time"

	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

// The server that has a client's connection vouches for it in the database, so that
// the end of either one is noticed, by any server.
const (
	lease          = 20 * time.Second
	renewInterval  = 5 * time.Second
	reconnectGrace = 3 * time.Second
)

// Hold takes hold of a throwaway. The function that it returns keeps the throwaway until that
// has ended, and reports so, or until ctx ends, after which the client has a moment to take hold again.
func (s *Service) Hold(ctx context.Context, who model.Actor, id string) (keep func() (ended bool), err error) {
	holder := model.NewID()
	// change edits the throwaway, even after ctx has ended.
	change := func(edit func(*model.Throwaway)) error {
		return s.DB.Change(context.WithoutCancel(ctx), who, func(tx *model.Tx) error {
			record, err := find(tx.Queries, who, id)
			if err != nil || record.Ending != "" {
				return err
			}
			edit(record)
			return tx.SaveThrowaway(record)
		})
	}
	if err := change(func(record *model.Throwaway) { record.Holder, record.HeldUntil = holder, model.Now().Add(lease) }); err != nil {
		return nil, err
	}
	return func() bool {
		if s.renew(ctx, who, id, holder) {
			return true
		}
		// If this fails, the lease runs out by itself.
		_ = change(func(record *model.Throwaway) {
			if record.Holder == holder {
				record.HeldUntil = model.Now().Add(reconnectGrace)
			}
		})
		return false
	}, nil
}

func (s *Service) renew(ctx context.Context, who model.Actor, id, holder string) (ended bool) {
	changed := s.Hub.Watch(ctx, live.About(model.ThrowawayChanged, id))
	for ticks := time.Tick(renewInterval); ; {
		if record, err := s.DB.Read(ctx).Throwaway(id); err == nil && record.Ending != "" {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-changed:
			continue
		case <-ticks:
		}
		err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.RenewThrowaway(id, holder, model.Now().Add(lease)) })
		if err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot renew the hold on a throwaway space; trying on", "error", err)
		}
	}
}
