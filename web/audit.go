package web

import (
	"errors"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) auditRoutes(g *echo.Group) {
	g.GET("/audit", show(d.auditPage))
	g.GET("/audit/export", d.door.Lasting(handle(d.exportAudit)))
	g.POST("/audit/retention", handle(func(r request) error {
		_, err := d.Audit.SetRetention(r.ctx, r.who, wire.Retention{Keep: r.FormValue("keep")})
		return r.finish(err, d.auditPage, "/audit", "The retention is saved.")
	}))
}

type auditLog struct {
	listed[wire.AuditEntry]
	query     wire.AuditQuery
	faults    wire.FieldErrors // of the filter
	retention wire.Retention
}

// The database searches and sorts the log, and a cursor keeps the place while entries are added.
var auditListing = listing[wire.AuditEntry]{
	noun: "event", sort: "-when",
	columns: []column[wire.AuditEntry]{{label: "Action"}, {label: "Subject"}, {label: "Who"}, inDatabase[wire.AuditEntry]("When"), {label: "Changes"}},
}

func (log auditLog) exportURL(format string) string {
	return link("/audit/export", append(log.query.Pairs(), "format", format)...)
}

// fill takes the entries that were found at the query's cursor.
func (log *auditLog) fill(page wire.Page[wire.AuditEntry]) {
	log.rows, log.Shown = page.Items, len(page.Items)
	if log.query.Cursor != "" {
		log.Back = ui.Link{Label: "First page", URL: log.With()}
	}
	if page.Next != "" {
		log.Forth = ui.Link{Label: "Next page", URL: log.With("cursor", page.Next)}
	}
}

func auditFilter(r request) wire.AuditFilter {
	return wire.AuditFilter{
		Actor: r.QueryParam("actor"), Action: r.QueryParam("action"), Subject: r.QueryParam("subject"),
		Since: r.QueryParam("since"), Until: r.QueryParam("until"),
	}
}

func (d dashboard) auditPage(r request) (templ.Component, error) {
	log := auditLog{query: wire.AuditQuery{AuditFilter: auditFilter(r), Cursor: r.QueryParam("cursor"), Limit: rowsPerPage}}
	log.List, _ = auditListing.read(r, link("/audit", log.query.Pairs()...))
	page, err := d.Audit.ListInOrder(r.ctx, r.who, log.query, log.Sort == "when")
	if err != nil && !errors.As(err, &log.faults) {
		return nil, err
	}
	log.fill(page)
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
