package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func nodeDrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "drain NODE", Short: "Move a node's spaces to other nodes, and stop those that cannot move",
		Long: `Show whose spaces will move and which cannot, and ask. Then take the node out of service, and wait until it is empty.
Shutdown scripts run, and no volume is touched. "yurt node enable" puts the node back in service.`,
		Example: `  yurt node drain worker-3 --dry-run
  yurt node drain worker-3 --yes`,
	}
	var drain wire.Drain
	cmd.Flags().StringVar(&drain.Deadline, "deadline", "", "how long other jobs get to move before Nomad ends them (default: 1h)")
	noWait := cmd.Flags().Bool("no-wait", false, "return once the drain has begun")
	return withImpact(cmd, wire.NodeImpact.DrainText, func(ctx context.Context, s *session, node wire.Node) (wire.NodeImpact, error) {
		impact, err := s.api.Drain(ctx, node.ID, drain)
		if err != nil || *noWait {
			return impact, err
		}
		impact.Node, err = s.awaitDrain(ctx, node)
		return impact, err
	}, func(impact wire.NodeImpact) string {
		if *noWait {
			return "is being drained"
		}
		return "is " + string(impact.Node.State)
	})
}

// awaitDrain shows the progress of a drain that has just begun, until it ends.
func (s *session) awaitDrain(ctx context.Context, node wire.Node) (wire.Node, error) {
	node.State = wire.NodeDraining
	latest, err := poll(ctx, s, node, func(n wire.Node) string {
		return when(n.State == wire.NodeDraining, "Draining, with "+english.Plural(len(n.Spaces), "space", "")+" left")
	}, func() (wire.Node, error) { return s.api.Node(ctx, node.ID) })
	if err == nil && latest.State != wire.NodeOutOfService {
		err = fmt.Errorf("node %s is %s, and its drain did not finish", latest.Name, latest.State)
	}
	return latest, err
}

func nodeRemoveCommand() *cobra.Command {
	return withImpact(&cobra.Command{
		Use: "remove NODE", Aliases: []string{"rm"}, Short: "Have Nomad forget a dead node",
		Long:    "Show what a dead node strands, and ask. Then have Nomad forget it. No volume is touched.",
		Example: "  yurt node remove worker-3",
	}, wire.NodeImpact.RemovalText, func(ctx context.Context, s *session, node wire.Node) (wire.NodeImpact, error) {
		return s.api.RemoveNode(ctx, node.ID)
	}, func(wire.NodeImpact) string { return "is removed" })
}

// withImpact gives cmd a body that shows what it means to do without a node, asks, and acts.
func withImpact(cmd *cobra.Command, consequence func(wire.NodeImpact) string,
	act func(context.Context, *session, wire.Node) (wire.NodeImpact, error), outcome func(wire.NodeImpact) string,
) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), byPosition(nodeNames)
	yes, dryRun := yesFlag(cmd), cmd.Flags().Bool("dry-run", false, "only show what would happen")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.NodeImpact, error) {
		impact, err := s.api.NodeImpact(ctx, args[0])
		if err != nil || *dryRun {
			return impact, err
		}
		showImpact(&console.Console{Out: s.Err, Err: s.Err}, impact)
		if err := s.Confirm(*yes, consequence(impact)); err != nil {
			return impact, err
		}
		return act(ctx, s, impact.Node)
	}, func(c *console.Console, impact wire.NodeImpact) {
		if *dryRun {
			showImpact(c, impact)
		} else {
			c.Printf("Node %s %s.", impact.Node.Name, outcome(impact))
		}
	})
}

func showImpact(c *console.Console, impact wire.NodeImpact) {
	spaces := func(list []wire.AffectedSpace) string {
		return cmp.Or(lines(list, func(space wire.AffectedSpace) string {
			return fmt.Sprintf("%s (%s): %s", space.FullName(), space.State, space.Reason)
		}), "none")
	}
	c.Fields(console.Row{"Will move", spaces(impact.Moving)}, console.Row{"Cannot move", spaces(impact.Stranded)},
		console.Row{"Volumes on its disk", lines(impact.Volumes, wire.NodeVolume.String)},
		console.Row{"Other jobs", strings.Join(impact.OtherJobs, "\n")})
}
