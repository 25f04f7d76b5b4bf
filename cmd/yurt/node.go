package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

var (
	nodeNames     = fromServer((*client.Client).Nodes, func(node wire.Node) string { return node.Name })
	nodePoolNames = fromServer((*client.Client).NodePools, func(pool wire.NodePool) string { return pool.Name })
)

func nodeCommand() *cobra.Command {
	return group(&cobra.Command{Use: "node", Aliases: []string{"nodes"}, Short: "See and administer the cluster's nodes and node pools"},
		nodeListCommand(), nodeShowCommand(),
		nodeServiceCommand("enable", "Put a node in service, and end any drain of it", true),
		nodeServiceCommand("disable", "Keep new work off a node, and leave what runs there", false),
		nodeDrainCommand(), nodeRemoveCommand(), nodeConfigCommand(), nodePoolCommand(), nodePluginsCommand())
}

func nodeStateCell(state wire.NodeState) console.Painted {
	cell := console.Painted{Colour: console.Yellow, Text: state}
	if state == wire.NodeInService {
		cell.Colour = console.Green
	} else if state.Dead() {
		cell.Colour = console.Red
	}
	return cell
}

func nodeListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List nodes, with what is reserved of each", Args: cobra.NoArgs,
		Example: `  yurt node list
  yurt node list --pool gpu --json`,
	}
	pool := cmd.Flags().String("pool", "", "only those in this node pool")
	completeFlag(cmd, "pool", nodePoolNames)
	header := []string{"NAME", "ID", "STATE", "POOL", "CPU", "MEMORY", "SPACES", "DRIVERS"}
	return gives(cmd, func(ctx context.Context, s *session, _ []string) ([]wire.Node, error) {
		nodes, err := s.api.Nodes(ctx)
		return slices.DeleteFunc(nodes, func(node wire.Node) bool { return *pool != "" && node.Pool != *pool }), err
	}, table("No nodes found. `yurt node config` prints the configuration of a new one.", header, func(node wire.Node) console.Row {
		drivers := joinAs(node.Drivers, ", ", func(driver wire.Health) string { return driver.Name + when(!driver.Healthy, " (unhealthy)") })
		return console.Row{
			node.Name, fmt.Sprintf("%.8s", node.ID), nodeStateCell(node.State), node.Pool, node.CPUText(), node.MemoryText(),
			len(node.Spaces), drivers,
		}
	}))
}

func nodeShowCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "show NODE", Short: "Describe a node", Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(nodeNames),
		Example: "  yurt node show worker-3",
	}, func(ctx context.Context, s *session, args []string) (wire.Node, error) {
		return s.api.Node(ctx, args[0])
	}, func(c *console.Console, node wire.Node) {
		c.Fields([]console.Row{
			{"Name", node.Name},
			{"ID", node.ID},
			{"State", nodeStateCell(node.State)},
			{"Pool", node.Pool},
			{"Datacenter", node.Datacenter},
			{"Class", node.Class},
			{"Address", node.Address},
			{"System", node.System},
			{"Nomad", node.Version},
			{"CPU", node.CPUText() + " reserved"},
			{"Memory", node.MemoryText() + " reserved"},
			{"Drivers", lines(node.Drivers, wire.Health.String)},
			{"Storage plugins", lines(node.Plugins, wire.Health.String)},
			{"Host networks", lines(node.Networks, wire.NodeNetwork.String)},
			{"Host volumes", strings.Join(node.HostVolumes, "\n")},
			{"Labels", pairLines(node.Labels)},
			{"Spaces", lines(node.Spaces, wire.NodeSpace.FullName)},
		}...)
	})
}

func nodeServiceCommand(verb, short string, inService bool) *cobra.Command {
	return gives(&cobra.Command{
		Use: verb + " NODE", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(nodeNames),
		Example: "  yurt node " + verb + " worker-3",
	}, func(ctx context.Context, s *session, args []string) (wire.Node, error) {
		return s.api.SetInService(ctx, args[0], inService)
	}, func(c *console.Console, node wire.Node) { c.Printf("Node %s is %s.", node.Name, node.State) })
}

func nodeConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config", Short: "Print the Nomad configuration with which a new node joins", Args: cobra.NoArgs,
		Example: "  yurt node config --pool gpu > client.hcl",
	}
	var node wire.NewNode
	cmd.Flags().StringVar(&node.Pool, "pool", "", "its node pool (default: default)")
	cmd.Flags().StringVar(&node.Datacenter, "datacenter", "", "its datacenter (default: that of most nodes)")
	completeFlag(cmd, "pool", nodePoolNames)
	return gives(cmd, func(ctx context.Context, s *session, _ []string) (wire.NodeConfig, error) {
		return s.api.NodeConfig(ctx, node)
	}, func(c *console.Console, config wire.NodeConfig) { c.Printf("%s", strings.TrimSpace(config.HCL)) })
}

func nodePluginsCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "plugins", Short: "List the storage plugins, with their health", Args: cobra.NoArgs, Example: "  yurt node plugins",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.StoragePlugin, error) {
		return s.api.StoragePlugins(ctx)
	}, table("Nomad runs no storage plugin.", []string{"ID", "PROVIDER", "STATE", "HEALTHY"}, func(plugin wire.StoragePlugin) console.Row {
		state := console.Painted{Colour: console.Red, Text: "unhealthy"}
		if plugin.Healthy {
			state = console.Painted{Colour: console.Green, Text: "healthy"}
		}
		return console.Row{plugin.ID, plugin.Provider, state, plugin.HealthText()}
	}))
}

func nodePoolCommand() *cobra.Command {
	header := []string{"NAME", "NODES", "IN SERVICE", "CPU", "MEMORY", "SPACES", "DESCRIPTION"}
	list := gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List node pools", Args: cobra.NoArgs, Example: "  yurt node pool list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.NodePool, error) {
		return s.api.NodePools(ctx)
	}, table("No node pools found.", header, func(pool wire.NodePool) console.Row {
		return console.Row{pool.Name, pool.Nodes, pool.InService, pool.CPUText(), pool.MemoryText(), pool.Spaces, pool.Description}
	}))

	create := &cobra.Command{
		Use: "create NAME", Short: "Create an empty node pool", Args: cobra.ExactArgs(1),
		Example: `  yurt node pool create gpu --description "Machines with a GPU"`,
	}
	description := create.Flags().String("description", "", "what the pool is for")
	gives(create, func(ctx context.Context, s *session, args []string) (wire.NodePool, error) {
		return s.api.CreateNodePool(ctx, wire.NewNodePool{Name: args[0], Description: *description})
	}, func(c *console.Console, pool wire.NodePool) {
		c.Printf("Created node pool %s. `yurt node config --pool %[1]s` prints the configuration of a node in it.", pool.Name)
	})

	remove := does(&cobra.Command{
		Use: "delete NAME", Aliases: []string{"rm"}, Short: "Delete a node pool that has no nodes or jobs", Args: cobra.ExactArgs(1),
		Example: "  yurt node pool delete gpu", ValidArgsFunction: byPosition(nodePoolNames),
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.DeleteNodePool(ctx, args[0]), "Deleted node pool %s.", args[0])
	})
	return group(&cobra.Command{Use: "pool", Aliases: []string{"pools"}, Short: "List, create and delete node pools"}, list, create, remove)
}
