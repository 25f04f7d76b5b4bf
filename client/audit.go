package client

import (
	"context"
	"io"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

func auditQuery(filter wire.AuditFilter, pairs ...any) string {
	for _, text := range filter.Pairs() {
		pairs = append(pairs, text)
	}
	return query(pairs...)
}

// Audit returns a page of the audit log, newest first.
func (c *Client) Audit(ctx context.Context, q wire.AuditQuery) (wire.Page[wire.AuditEntry], error) {
	return call[wire.Page[wire.AuditEntry]](ctx, c, http.MethodGet, "/audit"+auditQuery(q.AuditFilter, "limit", q.Limit, "cursor", q.Cursor), nil)
}

// ExportAudit returns every entry that a filter selects, as a file that the caller closes.
func (c *Client) ExportAudit(ctx context.Context, filter wire.AuditFilter, format wire.ExportFormat) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, "/audit/export"+auditQuery(filter, "format", format), nil)
}

// Retention returns how long audit entries are kept.
func (c *Client) Retention(ctx context.Context) (wire.Retention, error) {
	return call[wire.Retention](ctx, c, http.MethodGet, "/audit/retention", nil)
}

// SetRetention changes how long audit entries are kept.
func (c *Client) SetRetention(ctx context.Context, keep string) (wire.Retention, error) {
	return call[wire.Retention](ctx, c, http.MethodPut, "/audit/retention", wire.Retention{Keep: keep})
}
