// Package nomadtest gives tests real, private instances of Nomad and Docker, and
// a CSI plugin that behaves like a cloud's. Each lives on loopback in a temporary
// folder, and none touches the machine's own Nomad or Docker.
package nomadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/local"
)

// NoDocker is an endpoint at which nothing can listen. As DOCKER_HOST, it keeps a
// program under test from finding the machine's own Docker.
const NoDocker = "unix:///dev/null/docker.sock"

// Options shape a test's Nomad. The zero value runs raw_exec tasks, and exec tasks too for root.
type Options struct {
	ServerOnly bool   // enough to parse, validate and register
	CSI        bool   // run the directory plugin, local.PluginID, and wait for it; needs root
	Impatient  bool   // declare the node out of contact within seconds of StopClient
	Docker     string // the Endpoint of a Docker from StartDocker
	Agent      string // a yurt-agent to offer in local.AgentVolume
}

// Nomad is a running Nomad. Address and Token, a management token, reach it.
type Nomad struct {
	*local.Node
	Dir string

	csi bool
}

// Start runs a Nomad until the test ends.
func Start(t testing.TB, opts Options) *Nomad {
	t.Helper()
	return start(t, opts, false)
}

func start(t testing.TB, opts Options, mutualTLS bool) *Nomad {
	t.Helper()
	n := prepare(t, opts, mutualTLS)
	t.Cleanup(func() { check(t, n.close()) })
	n.boot(t, opts)
	return n
}

var shared struct {
	sync.Mutex
	nomads map[Options]*Nomad // nil outside Main
}

// Main runs a package's tests, and then stops what Shared has started:
//
//	func TestMain(m *testing.M) { nomadtest.Main(m) }
func Main(m *testing.M) {
	shared.nomads = map[Options]*Nomad{}
	code := m.Run()
	for _, n := range shared.nomads {
		if err := n.close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// Shared returns one Nomad to all the tests of a package that ask with the same options.
func Shared(t testing.TB, opts Options) *Nomad {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.nomads == nil {
		t.Fatal("nomadtest.Shared needs a TestMain that calls nomadtest.Main")
	}
	if shared.nomads[opts] == nil {
		shared.nomads[opts] = prepare(t, opts, false)
		shared.nomads[opts].boot(t, opts)
	}
	return shared.nomads[opts]
}

func prepare(t testing.TB, opts Options, mutualTLS bool) *Nomad {
	t.Helper()
	options := local.Options{
		Nomad: needs.Program(t, "nomad"), Agent: opts.Agent, Docker: cmp.Or(opts.Docker, NoDocker),
		ServerOnly: opts.ServerOnly, Impatient: opts.Impatient, MutualTLS: mutualTLS,
	}
	if opts.CSI {
		needs.Root(t)
		options.Driver, options.Plugin = local.Exec, PluginCommand(t)
	}
	var err error
	options.Dir, err = os.MkdirTemp("", "nomad")
	check(t, err)
	node, err := local.Prepare(options)
	if err != nil {
		t.Fatal(errors.Join(err, os.RemoveAll(options.Dir)))
	}
	return &Nomad{Node: node, Dir: options.Dir, csi: opts.CSI}
}

func (n *Nomad) boot(t testing.TB, opts Options) {
	t.Helper()
	check(t, n.Start(t.Context()))
	if opts.CSI {
		AwaitPlugin(t, n.API(), local.PluginID)
	}
}

func (n *Nomad) close() error {
	if err := n.Stop(context.Background()); err != nil {
		return err
	}
	return os.RemoveAll(n.Dir)
}

// AwaitPlugin waits until a CSI plugin can create and mount volumes.
func AwaitPlugin(t testing.TB, client *api.Client, id string) {
	t.Helper()
	await.Until(t, "plugin "+id+" is healthy", func() error {
		plugin, _, err := client.CSIPlugins().Info(id, nil)
		if err == nil && (plugin.ControllersHealthy == 0 || plugin.NodesHealthy == 0) {
			return fmt.Errorf("%d controllers and %d nodes are", plugin.ControllersHealthy, plugin.NodesHealthy)
		}
		return err
	})
}

// Tool returns the path of something that scripts/test-tools.sh provides.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(needs.RepoRoot(), "bin", "tools", name)
	if _, err := os.Stat(path); err != nil {
		needs.Missing(t, name+" from scripts/test-tools.sh")
	}
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
