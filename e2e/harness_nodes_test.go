package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// twoNodes is a server on a cluster whose client nodes are local.NodeName and Second.
type twoNodes struct {
	*yurtServer
	Cluster *nomadtest.Cluster
	Second  *local.Client
}

type twoNodeOptions struct {
	Nomad  nomadtest.Options
	Second local.ClientOptions // named "second" unless it says otherwise
	// NodePolicy is the flag of `yurt admin nomad-policy` whose policy the token has too: "--nodes", "--view-nodes" or none.
	NodePolicy string
	MorePolicy string // in Nomad's ACL language
}

// startOnTwoNodes runs a server whose token has no more rights than the policies that it prints.
func startOnTwoNodes(t testing.TB, options twoNodeOptions) *twoNodes {
	t.Helper()
	namespace := []string{"--namespace", nomadtest.SpacesNamespace}
	policy := printedPolicy(t, namespace...) + options.MorePolicy + "\n"
	if options.NodePolicy != "" {
		policy = withNodePolicy(t, policy, options.NodePolicy)
	}
	if options.Second.Name == "" {
		options.Second.Name = "second"
	}
	cluster := nomadtest.StartCluster(t, policy, options.Nomad)
	second := cluster.AddClient(t, options.Second)
	s := startServer(t, serverOptions{Flags: namespace, Env: cluster.Env()})
	s.Nomad = cluster.API()
	return &twoNodes{yurtServer: s, Cluster: cluster, Second: second}
}

func printedPolicy(t testing.TB, flags ...string) string {
	t.Helper()
	return string(must(exec.Command(yurtProgram(t), append([]string{"admin", "nomad-policy"}, flags...)...).Output())(t))
}

const readsNodes = "node {\n  policy = \"read\"\n}"

// withNodePolicy joins the two into one, in which Nomad takes a rule only once.
func withNodePolicy(t testing.TB, policy, flag string) string {
	t.Helper()
	return strings.Replace(policy, readsNodes, "", 1) + printedPolicy(t, flag)
}
