package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func eventsCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "events NAME", Short: "Show what has happened to a space, oldest first", Args: cobra.ExactArgs(1),
		Example: "  yurt events api", ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) ([]wire.Event, error) {
		events, err := s.api.Events(ctx, args[0])
		slices.Reverse(events)
		return events, err
	}, table("Nothing has happened yet.", []string{"TIME", "BY", "KIND", "MESSAGE"}, func(event wire.Event) console.Row {
		return console.Row{event.Time.Local().Format("2006-01-02 15:04:05"), event.Actor, stateCell(wire.State(event.Kind)), event.Message}
	}))
}

func logsCommand() *cobra.Command {
	var query wire.LogQuery
	cmd := &cobra.Command{
		Use: "logs NAME", Short: "Print the output of a space's task", Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(spaceNames),
		Example: `  yurt logs api -f
  yurt logs api --failed
  yurt logs api --scripts -f`,
	}
	cmd.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing until the task ends")
	cmd.Flags().StringVar(&query.Task, "task", "", "another task than the one where you work")
	cmd.Flags().BoolVar(&query.Failed, "failed", false, "the log kept from the last run that failed")
	scripts := cmd.Flags().Bool("scripts", false, "only the output of the dotfiles, the scripts and the apps")
	cmd.MarkFlagsMutuallyExclusive("scripts", "task")
	cmd.MarkFlagsMutuallyExclusive("scripts", "failed")
	return does(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		var log io.ReadCloser
		if *scripts {
			log, err = s.api.ScriptLog(ctx, args[0], query.Follow)
		} else {
			log, err = s.api.Logs(ctx, args[0], query)
		}
		if err != nil {
			return err
		}
		defer log.Close()
		text := bufio.NewReader(log)
		if _, err := text.Peek(1); errors.Is(err, io.EOF) {
			s.Notef("%s", cmp.Or(when(query.Failed, "No output is kept of a run that failed."), "The log is empty."))
		} else if err := cmp.Or(err, s.Copy(text)); err != nil {
			return fmt.Errorf("the log was cut short: %w", err)
		}
		return nil
	})
}
