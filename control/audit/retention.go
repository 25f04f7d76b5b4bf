package audit

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const defaultRetention = "365d"

// Retention returns how long entries are kept.
func (s *Service) Retention(ctx context.Context, who model.Actor) (wire.Retention, error) {
	if err := access.Require(who, access.ReadAudit); err != nil {
		return wire.Retention{}, err
	}
	retention := wire.Retention{Keep: defaultRetention}
	err := s.DB.Read(ctx).Setting(model.AuditRetention, &retention.Keep)
	return retention, err
}

// SetRetention changes how long entries are kept. Older ones go within the hour.
func (s *Service) SetRetention(ctx context.Context, who model.Actor, asked wire.Retention) (wire.Retention, error) {
	if err := cmp.Or(access.Require(who, access.ManageSettings), access.Require(who, access.ReadAudit)); err != nil {
		return asked, err
	}
	keep, err := timetable.ParseDuration(asked.Keep)
	if err == nil && keep != 0 && keep < day {
		err = errors.New("must be a day or more") // so that nobody erases what they have just done
	}
	if err != nil {
		return asked, wire.FieldErrors{"keep": err.Error()}
	}
	retention := wire.Retention{Keep: timetable.Format(keep)}
	return retention, s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.SetSetting(model.AuditRetention, retention.Keep) })
}

// Run removes the entries that have served their time, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.prune(ctx, model.Now()); err != nil && ctx.Err() == nil {
			slog.Error("pruning the audit log", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
		}
	}
}

func (s *Service) prune(ctx context.Context, now time.Time) error {
	retention, err := s.Retention(ctx, model.System)
	if err != nil {
		return err
	}
	keep, err := timetable.ParseDuration(retention.Keep)
	if err != nil || keep == 0 {
		return err
	}
	return s.DB.PruneAudit(ctx, now.Add(-keep))
}
