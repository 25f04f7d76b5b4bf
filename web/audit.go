package web

import (
	"errors"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/stream"
)

const auditPageSize = 50

func (d dashboard) auditRoutes(g *echo.Group) {
	g.GET("/audit", show(d.auditPage))
	g.GET("/audit/export", d.door.Lasting(handle(d.exportAudit)))
	g.POST("/audit/retention", handle(func(r request) error {
		_, err := d.Audit.SetRetention(r.ctx, r.who, wire.Retention{Keep: r.FormValue("keep")})
		return r.finish(err, d.auditPage, "/audit", "The retention is saved.")
	}))
}

type auditLog struct {
	wire.Page[wire.AuditEntry]
	query     wire.AuditQuery
	faults    wire.FieldErrors // of the filter
	retention wire.Retention
}

// url is a path with the log's filter and one more parameter.
func (log auditLog) url(path, name, value string) string {
	return link(path, append(log.query.Pairs(), name, value)...)
}

func auditFilter(r request) wire.AuditFilter {
	return wire.AuditFilter{
		Actor: r.QueryParam("actor"), Action: r.QueryParam("action"), Subject: r.QueryParam("subject"),
		Since: r.QueryParam("since"), Until: r.QueryParam("until"),
	}
}

func (d dashboard) auditPage(r request) (_ templ.Component, err error) {
	log := auditLog{query: wire.AuditQuery{AuditFilter: auditFilter(r), Cursor: r.QueryParam("cursor"), Limit: auditPageSize}}
	if log.Page, err = d.Audit.List(r.ctx, r.who, log.query); err != nil && !errors.As(err, &log.faults) {
		return nil, err
	}
	log.retention, err = d.Audit.Retention(r.ctx, r.who)
	return auditView(log), err
}

func (d dashboard) exportAudit(r request) error {
	file, err := d.Audit.Export(r.ctx, r.who, auditFilter(r), wire.ExportFormat(r.QueryParam("format")))
	if err == nil {
		stream.Download(r.Response(), file.Name, file.MediaType, file.Write)
	}
	return err
}
