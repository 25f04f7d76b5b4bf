package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/internal/timetable"
)

func auditCommand() *cobra.Command {
	return group(&cobra.Command{Use: "audit", Short: "Read the log of changes and connections"},
		auditListCommand(), auditExportCommand(), auditRetentionCommand())
}

func auditFilterFlags(cmd *cobra.Command, filter *wire.AuditFilter) {
	cmd.Flags().StringVar(&filter.Actor, "actor", "", "only what this user did")
	cmd.Flags().StringVar(&filter.Action, "action", "", "only actions that start with this, such as space or connect.ssh")
	cmd.Flags().StringVar(&filter.Subject, "subject", "", "only subjects with this in their name, or with this ID")
	cmd.Flags().StringVar(&filter.Since, "since", "", "from this date (UTC), RFC 3339 time or age, such as 7d")
	cmd.Flags().StringVar(&filter.Until, "until", "", "up to this date, time or age")
}

func auditListCommand() *cobra.Command {
	var query wire.AuditQuery
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the latest entries, newest first", Args: cobra.NoArgs,
		Example: "  yurt audit list --actor ana --since 7d",
	}
	auditFilterFlags(cmd, &query.AuditFilter)
	cmd.Flags().IntVar(&query.Limit, "limit", 50, "how many, up to 1000")
	cmd.Flags().StringVar(&query.Cursor, "before", "", "only those older than the entry with this ID")
	return gives(cmd, func(ctx context.Context, s *session, _ []string) ([]wire.AuditEntry, error) {
		page, err := s.api.Audit(ctx, query)
		if page.Next != "" {
			s.Notef("For older entries, add --before %s", page.Next)
		}
		return page.Items, err
	}, table("No entries found.", []string{"TIME", "BY", "FROM", "ACTION", "SUBJECT", "CHANGES"}, func(e wire.AuditEntry) console.Row {
		changes := strings.ReplaceAll(lines(e.Changes, wire.FieldChange.String), "\n", "; ")
		return console.Row{e.Time.Local().Format(time.DateTime), e.Actor, e.Address, e.Action, e.Subject, changes}
	}))
}

func auditExportCommand() *cobra.Command {
	var filter wire.AuditFilter
	cmd := &cobra.Command{
		Use: "export", Short: "Print every entry as CSV or JSON lines", Args: cobra.NoArgs,
		Example: "  yurt audit export --since 2026-01-01 --until 2026-03-31 > audit.csv",
	}
	auditFilterFlags(cmd, &filter)
	format := cmd.Flags().String("format", string(wire.CSV), "csv or jsonl")
	completeFlag(cmd, "format", choices(wire.CSV, wire.JSONLines))
	return does(cmd, func(ctx context.Context, s *session, _ []string) error {
		file, err := s.api.ExportAudit(ctx, filter, wire.ExportFormat(*format))
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := io.Copy(s.Out, file); err != nil {
			return fmt.Errorf("the export was cut short: %w", err)
		}
		return nil
	})
}

func auditRetentionCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "retention [DURATION|off]", Short: "Show or set how long entries are kept", Args: cobra.MaximumNArgs(1),
		Example: "  yurt audit retention 730d",
	}, func(ctx context.Context, s *session, args []string) (wire.Retention, error) {
		if len(args) == 0 {
			return s.api.Retention(ctx)
		}
		return s.api.SetRetention(ctx, args[0])
	}, func(c *console.Console, retention wire.Retention) {
		if retention.Keep == timetable.Off {
			retention.Keep = "ever"
		}
		c.Printf("Entries are kept for %s", retention.Keep)
	})
}
