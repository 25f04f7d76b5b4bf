package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func usageCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "usage NAME", Short: "Show a space's CPU, memory and disk against their limits", Args: cobra.ExactArgs(1),
		Long:    `Show what a running space uses now. With --json, the last ten minutes come too.`,
		Example: "  yurt usage api", ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) (wire.Usage, error) {
		return s.api.Usage(ctx, args[0])
	}, func(c *console.Console, usage wire.Usage) {
		c.Fields(console.Row{"CPU", usage.CPUText()}, console.Row{"Memory", usage.MemoryText()}, console.Row{"Disk", usage.DiskText()})
	})
}
