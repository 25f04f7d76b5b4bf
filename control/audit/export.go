package audit

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// sentAtOnce spares a system call for every few rows.
const sentAtOnce = 64 << 10

// Export is a file that is read from the log as it is written.
type Export struct {
	Name, MediaType string
	Write           func(io.Writer) error
}

// Export returns every entry that a filter selects, newest first.
func (s *Service) Export(ctx context.Context, who model.Actor, asked wire.AuditFilter, format wire.ExportFormat) (Export, error) {
	filter, err := selection(who, asked)
	if err != nil {
		return Export{}, err
	}
	switch format {
	case wire.CSV:
		return Export{"audit.csv", "text/csv; charset=utf-8", func(to io.Writer) error { return s.writeCSV(ctx, filter, to) }}, nil
	case wire.JSONLines:
		return Export{"audit.jsonl", "application/jsonl", func(to io.Writer) error {
			buffer := bufio.NewWriterSize(to, sentAtOnce)
			lines := json.NewEncoder(buffer)
			return cmp.Or(s.each(ctx, filter, func(entry wire.AuditEntry) error { return lines.Encode(entry) }), buffer.Flush())
		}}, nil
	}
	return Export{}, wire.FieldErrors{"format": "must be csv or jsonl"}
}

// each reads page by page, so that a slow download holds neither memory nor a connection to the database.
func (s *Service) each(ctx context.Context, filter model.AuditFilter, write func(wire.AuditEntry) error) error {
	for cursor := ""; ; {
		page, err := s.page(ctx, filter, cursor, largestPage)
		for _, entry := range page.Items {
			if err := write(entry); err != nil {
				return err
			}
		}
		if cursor = page.Next; err != nil || cursor == "" {
			return err
		}
	}
}

func (s *Service) writeCSV(ctx context.Context, filter model.AuditFilter, to io.Writer) error {
	sheet := csv.NewWriter(bufio.NewWriterSize(to, sentAtOnce))
	if err := sheet.Write([]string{"id", "time", "actor", "actor_id", "token_id", "address", "action", "subject", "subject_id", "changes"}); err != nil {
		return err
	}
	err := s.each(ctx, filter, func(e wire.AuditEntry) error {
		changes := make([]string, len(e.Changes))
		for i, change := range e.Changes {
			changes[i] = change.String()
		}
		return sheet.Write(asText(e.ID, e.Time.Format(time.RFC3339Nano), e.Actor, e.ActorID, e.TokenID, e.Address,
			e.Action, e.Subject, e.SubjectID, strings.Join(changes, "\n")))
	})
	if err != nil {
		return err
	}
	sheet.Flush()
	return sheet.Error()
}

// asText marks the cells that a spreadsheet would take for formulas.
func asText(cells ...string) []string {
	for i, cell := range cells {
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
			cells[i] = "'" + cell
		}
	}
	return cells
}
