package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func pinCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "pin NAME NODE", Short: "Let a space start on one node only", Args: cobra.ExactArgs(2), ValidArgsFunction: byPosition(spaceNames),
		Long:    "Let a space start on one node only. One that runs elsewhere moves at its next start.",
		Example: "  yurt pin api@ana gpu-1",
	}, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		return s.api.Pin(ctx, args[0], args[1])
	}, func(c *console.Console, space wire.Space) {
		c.Printf("%s is pinned to %s", space.Name, space.PinnedNode)
		if space.State == wire.Running && space.Node != space.PinnedNode {
			c.Notef("It runs on %s until its next start; `yurt restart %s@%s` moves it now.", space.Node, space.Name, space.Owner)
		}
	})
}

func unpinCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "unpin NAME", Short: "Let a space start on any node", Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(spaceNames),
		Example: "  yurt unpin api@ana",
	}, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		return s.api.Unpin(ctx, args[0])
	}, func(c *console.Console, space wire.Space) {
		c.Printf("%s may use any node from its next start", space.Name)
	})
}
