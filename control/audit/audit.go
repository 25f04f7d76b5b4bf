// Package audit reads, exports and prunes the audit log, and records connections.
// It records no change: model does that, inside each change's own transaction.
package audit

import (
	"context"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const (
	defaultPage = 100
	largestPage = 1000
	day         = 24 * time.Hour
)

// Service is the use cases of the audit log.
type Service struct {
	DB *model.DB
}

// List returns a page of entries, newest first.
func (s *Service) List(ctx context.Context, who model.Actor, query wire.AuditQuery) (wire.Page[wire.AuditEntry], error) {
	return s.ListInOrder(ctx, who, query, false)
}

// ListInOrder is List that can also begin with the oldest.
func (s *Service) ListInOrder(ctx context.Context, who model.Actor, query wire.AuditQuery, oldestFirst bool) (page wire.Page[wire.AuditEntry], err error) {
	filter, err := selection(who, query.AuditFilter)
	if err != nil {
		return page, err
	}
	filter.OldestFirst = oldestFirst
	if query.Limit <= 0 {
		query.Limit = defaultPage
	}
	return s.page(ctx, filter, query.Cursor, min(query.Limit, largestPage))
}

func (s *Service) page(ctx context.Context, filter model.AuditFilter, cursor string, limit int) (page wire.Page[wire.AuditEntry], err error) {
	filter.PastID, filter.Limit = cursor, limit+1 // the extra one shows whether a page follows
	entries, err := s.DB.Read(ctx).AuditEntries(filter)
	if len(entries) > limit {
		entries, page.Next = entries[:limit], entries[limit-1].ID
	}
	page.Items = make([]wire.AuditEntry, len(entries))
	for i, entry := range entries {
		page.Items[i] = entry.View()
	}
	return page, err
}

// selection authorizes a reader, and reads what they asked for.
func selection(who model.Actor, asked wire.AuditFilter) (model.AuditFilter, error) {
	filter := model.AuditFilter{Actor: strings.TrimSpace(asked.Actor), Action: names.Fold(asked.Action), Subject: strings.TrimSpace(asked.Subject)}
	err := access.Require(who, access.ReadAudit)
	if err == nil {
		filter.Since, err = instant("since", asked.Since, 0)
	}
	if err == nil {
		filter.Until, err = instant("until", asked.Until, day)
	}
	return filter, err
}

// instant reads a time, an age, or a date, which stands for the given time into that day.
func instant(field, text string, intoDay time.Duration) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date.Add(intoDay), nil
	}
	if age, err := timetable.ParseDuration(text); err == nil && age > 0 {
		return model.Now().Add(-age), nil
	}
	return time.Time{}, wire.FieldErrors{field: `must be a date such as "2026-03-31", an RFC 3339 time, or an age such as "7d"`}
}
