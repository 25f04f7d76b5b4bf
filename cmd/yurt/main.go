// Command yurt is Yurt's server and its command-line client.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "yurt", Short: "Remote development workspaces on Nomad", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(serverCommand(), adminCommand(), pluginCommand())
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
