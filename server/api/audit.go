package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/stream"
)

func (s server) auditRoutes() {
	value(s, "GET /audit", "List audit entries", func(ctx context.Context, who model.Actor, in *wire.AuditQuery) (wire.Page[wire.AuditEntry], error) {
		return s.Audit.List(ctx, who, *in)
	})
	route(s, "GET /audit/export", "Export the audit log", s.exportAudit, s.lasting,
		streams("text/csv", "Every entry that is selected, newest first, as CSV or as one JSON object on each line."))
	value(s, "GET /audit/retention", "Get the audit log's retention", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.Retention, error) {
		return s.Audit.Retention(ctx, who)
	})
	value(s, "PUT /audit/retention", "Set the audit log's retention", func(ctx context.Context, who model.Actor, in *body[wire.Retention]) (wire.Retention, error) {
		return s.Audit.SetRetention(ctx, who, in.Body)
	})
}

func (s server) exportAudit(ctx context.Context, who model.Actor, in *struct {
	wire.AuditFilter
	Format wire.ExportFormat `query:"format" enum:"csv,jsonl" default:"csv"`
},
) (*huma.StreamResponse, error) {
	file, err := s.Audit.Export(ctx, who, in.AuditFilter, in.Format)
	return streaming(func(to http.ResponseWriter) { stream.Download(to, file.Name, file.MediaType, file.Write) }), err
}
