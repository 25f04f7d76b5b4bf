package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/server"
)

func nomadPolicyCommand() *cobra.Command {
	var config server.Config
	var nodes, viewNodes bool
	cmd := &cobra.Command{
		Use: "nomad-policy", Short: "Print the ACL policy that Yurt's Nomad token needs", Args: cobra.NoArgs,
		Long: `Print the least ACL policy that Yurt's Nomad token needs to run spaces.
With --nodes or --view-nodes, print a second, optional policy for the Cluster page and "yurt node".`,
		Example: `  yurt admin nomad-policy --namespace spaces | nomad acl policy apply yurt -
  yurt admin nomad-policy --nodes | nomad acl policy apply yurt-nodes -`,
		PreRunE: flagsFromEnvironment,
		Run: func(cmd *cobra.Command, _ []string) {
			policy := server.NomadPolicy(config)
			if nodes || viewNodes {
				policy = server.NomadNodePolicy(viewNodes)
			}
			fmt.Fprint(cmd.OutOrStdout(), policy)
		},
	}
	namespaceFlags(cmd.Flags(), &config)
	cmd.Flags().BoolVar(&nodes, "nodes", false, "print the policy to see and administer nodes and node pools")
	cmd.Flags().BoolVar(&viewNodes, "view-nodes", false, "print the policy to see them and change nothing")
	cmd.MarkFlagsMutuallyExclusive("nodes", "view-nodes")
	return cmd
}
