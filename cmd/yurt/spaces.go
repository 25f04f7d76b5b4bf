package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

var stateColours = map[wire.State]console.Colour{
	wire.Running: console.Green, wire.Failed: console.Red,
	wire.Starting: console.Yellow, wire.Stopping: console.Yellow, wire.Deleting: console.Yellow,
}

func stateCell(state wire.State) console.Painted {
	return console.Painted{Colour: stateColours[state], Text: state}
}

func listCommand() *cobra.Command {
	query := wire.SpaceQuery{Limit: 1000}
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List spaces", Args: cobra.NoArgs,
		Example: `  yurt list
  yurt list --all --state failed --json
  yurt list --all --node worker-3
  yurt list --watch`,
	}
	cmd.Flags().BoolVarP(&query.All, "all", "a", false, "every space that you may see, not just your own")
	cmd.Flags().StringVar(&query.Owner, "owner", "", "only this user's")
	cmd.Flags().StringVarP(&query.Template, "template", "t", "", "only those of this template")
	cmd.Flags().StringVar(&query.Node, "node", "", "only those that run or last ran on this node")
	cmd.Flags().StringVar(&query.Pool, "pool", "", "only those that run or last ran in this node pool")
	cmd.Flags().StringVar((*string)(&query.State), "state", "", "only those in this state")
	cmd.Flags().BoolVar(&query.Outdated, "outdated", false, "only those whose template has another version for new spaces")
	cmd.Flags().BoolVar(&query.Unused, "unused", false, "only those that nobody has used for long")
	completeFlag(cmd, "owner", userNames)
	completeFlag(cmd, "template", templateNames)
	completeFlag(cmd, "node", nodeNames)
	completeFlag(cmd, "pool", nodePoolNames)
	completeFlag(cmd, "state", choices(wire.Stopped, wire.Starting, wire.Running, wire.Stopping, wire.Failed, wire.Deleting))
	gives(cmd, func(ctx context.Context, s *session, _ []string) ([]wire.Space, error) {
		return s.api.Spaces(ctx, query)
	}, showSpaces)
	return withWatch(cmd, &query)
}

// spaceColumns are those of `yurt list`. One that no space fills is left out.
var spaceColumns = []struct {
	title string
	cell  func(wire.Space) any
}{
	{"NAME", func(s wire.Space) any { return s.Name }},
	{"OWNER", func(s wire.Space) any { return s.Owner }},
	{"TEMPLATE", func(s wire.Space) any { return s.Template + when(s.Outdated, " (outdated)") }},
	{"STATE", func(s wire.Space) any { return stateCell(s.State) }},
	{"NEXT START", func(s wire.Space) any { return instant(s.NextStart) }},
	{"NEXT STOP", func(s wire.Space) any { return instant(s.NextStop) }},
	{"UNUSED SINCE", func(s wire.Space) any { return when(s.Unused, s.LastUsedAt.Local().Format(time.DateOnly)) }},
	{"DESCRIPTION", func(s wire.Space) any { return shortened(s.Description) }},
	{"REASON", func(s wire.Space) any { return s.Reason }},
}

func showSpaces(c *console.Console, spaces []wire.Space) {
	var header []string
	var cells []func(wire.Space) any
	for _, column := range spaceColumns {
		if slices.ContainsFunc(spaces, func(space wire.Space) bool { return column.cell(space) != "" }) {
			header, cells = append(header, column.title), append(cells, column.cell)
		}
	}
	console.Table(c, spaces, "No spaces found. `yurt create NAME` makes one.", header, func(space wire.Space) (row console.Row) {
		for _, cell := range cells {
			row = append(row, cell(space))
		}
		return row
	})
}

func shortened(text string) string {
	const width = 30
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

func showCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "show NAME", Short: "Describe a space", Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(spaceNames),
		Example: "  yurt show api",
	}, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		return s.api.Space(ctx, args[0])
	}, func(c *console.Console, space wire.Space) {
		c.Fields(append([]console.Row{
			{"Name", space.Name},
			{"ID", space.ID},
			{"Description", space.Description},
			{"Protected", when(space.Protected, "it cannot be deleted")},
			{"Owner", space.Owner},
			{"State", stateCell(space.State)},
			{"Reason", space.Reason},
			{"Template", fmt.Sprintf("%s, version %d%s", space.Template, space.Version, when(space.Outdated, " (outdated)"))},
			{"Variables", strings.Join(assignments(space.Variables), "\n")},
			{"Volumes", lines(space.Volumes, func(v wire.SpaceVolume) string {
				return fmt.Sprintf("%s (%s, scope %s) %s", v.Name, v.Type, v.Scope, v.ID)
			})},
			{"Job", space.Job.ID + " in " + space.Job.Namespace},
			{"Node", space.Node},
			{"Node pool", space.NodePool},
			{"Pinned to", space.PinnedNode},
			{"Created", space.CreatedAt},
			{"Last used", instant(space.LastUsedAt) + when(space.Unused, " (unused)")},
		}, scheduleFields(space)...)...)
	})
}

// lines puts each item on a line of its own.
func lines[T any](items []T, line func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = line(item)
	}
	return strings.Join(texts, "\n")
}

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
  yurt logs api --failed`,
	}
	cmd.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing until the task ends")
	cmd.Flags().StringVar(&query.Task, "task", "", "another task than the one where you work")
	cmd.Flags().BoolVar(&query.Failed, "failed", false, "the log kept from the last run that failed")
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		log, err := s.api.Logs(ctx, args[0], query)
		if err != nil {
			return err
		}
		defer log.Close()
		if err := s.Copy(log); err != nil {
			return fmt.Errorf("the log was cut short: %w", err)
		}
		return nil
	})
}
