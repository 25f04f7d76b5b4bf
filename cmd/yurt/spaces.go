package main

import (
	"context"
	"encoding/json"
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
	watch := cmd.Flags().BoolP("watch", "w", false, "keep printing changes; with --json, one event on each line")
	asJSON := jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, _ []string) error {
		switch {
		case *watch && *asJSON:
			return s.watchList(ctx, query, func(event wire.ListEvent) error { return json.NewEncoder(s.Out).Encode(event) })
		case *watch:
			return s.watchList(ctx, query, s.listPrinter())
		}
		spaces, err := s.api.Spaces(ctx, query)
		if err != nil {
			return err
		}
		return printResult(s, *asJSON, spaces, showSpaces)
	})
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
