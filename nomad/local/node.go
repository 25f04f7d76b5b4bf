// Package local runs the private single-node Nomad of local mode: a server and a
// client process on loopback, with their keys, configuration and storage plugin.
// The processes outlive the program that started them, and a later Start adopts
// them. Tests can add further clients. It knows nothing about spaces or templates.
package local

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
)

// Names that jobs on the local node can rely on.
const (
	// NodeName is what Nomad calls the node.
	NodeName = "local"
	// AgentVolume is the read-only host volume of Node.AgentDir.
	AgentVolume = "yurt-agent"
	// ToolsVolume is the read-only host volume of /usr. An exec task finds no
	// programs unless it mounts this at /usr.
	ToolsVolume = "usr"
	// PluginID is the CSI plugin of the exec form.
	PluginID = "yurt-dir"
)

// Options say where the node lives and which programs it runs.
type Options struct {
	Dir    string   // holds everything, homes included; made private to the user
	Nomad  string   // path of the nomad program
	Agent  string   // path of yurt-agent, copied into Node.AgentDir; "" leaves it out
	Plugin []string // runs csidir.Serve, given two more arguments: its Dir and its Socket
	Driver string   // Exec, Docker or RawExec; "" picks the best that the machine allows
	Docker string   // Docker's endpoint; "" means DOCKER_HOST, or else the usual sockets
	Log    *slog.Logger

	ServerOnly bool // run no client, so that jobs are accepted and never placed
	Impatient  bool // give up on a silent client within seconds, rather than a month
	MutualTLS  bool // demand a client certificate on the HTTP API too; see Node.TLS
}

// Node is a prepared local Nomad.
type Node struct {
	Address     string         // of the HTTP API
	Token       string         // management token, valid once Start has returned
	TLS         *api.TLSConfig // what a caller needs under Options.MutualTLS, else nil
	Form        Form
	AgentDir    string // host folder of AgentVolume, holding yurt-agent and agent.sock
	AgentSocket string // agent.sock in AgentDir, by a path short enough to bind and dial

	opts     Options
	machine  machine
	shortDir string // leads to opts.Dir, and leaves room for socket names
	api      *api.Client

	mu             sync.Mutex // orders Start, Stop and the supervisor's restarts
	server, client *process
	added          []*Client
	twinPorts      []net.PacketConn // see pickPort
	wanted         bool
}

// Prepare picks the form, the ports and the token, and writes the node's files.
// It starts nothing. The caller sees to it that one program at a time uses a Dir.
func Prepare(opts Options) (*Node, error) {
	opts, err := opts.resolve()
	if err != nil {
		return nil, err
	}
	n := &Node{opts: opts, machine: inspectMachine(opts.Docker), AgentDir: filepath.Join(opts.Dir, "agent")}
	n.server, n.client = n.newProcess("server"), n.newProcess("client")

	st, err := n.settleState()
	if err != nil {
		return nil, err
	}
	n.Address, n.Token = st.address(), st.Token
	if n.shortDir, err = shorten(opts.Dir); err != nil {
		return nil, err
	}
	n.AgentSocket = filepath.Join(n.shortDir, "agent", "agent.sock")
	if opts.MutualTLS {
		n.TLS = &api.TLSConfig{CACert: n.path("tls", "ca.pem"), ClientCert: n.path("tls", "cli.pem"), ClientKey: n.path("tls", "cli-key.pem")}
	}
	if err := errors.Join(ensureCertificates(n.path("tls")), n.installAgent(), n.writeConfigs(st)); err != nil {
		return nil, fmt.Errorf("preparing the local Nomad: %w", err)
	}
	n.api, err = api.NewClient(&api.Config{Address: n.Address, SecretID: n.Token, TLSConfig: n.TLS})
	return n, err
}

// API returns a client that holds the management token.
func (n *Node) API() *api.Client { return n.api }

// Env returns the address and the management token of the node prepared in dir.
func Env(dir string) (address, token string, err error) {
	st, err := readState(dir)
	if errors.Is(err, os.ErrNotExist) {
		return "", "", fmt.Errorf("%s holds no local Nomad; `yurt server --local` makes one", dir)
	}
	return st.address(), st.Token, err
}

// resolve makes the folder, and gives every path the one spelling by which
// processes and mounts are recognised later.
func (o Options) resolve() (Options, error) {
	if runtime.GOOS == "windows" {
		return o, errors.New("local mode needs Linux or macOS; on Windows, run it under WSL 2")
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	var err error
	if o.Nomad, err = programPath(o.Nomad); err != nil {
		return o, fmt.Errorf("finding Nomad (`make nomad` provides it): %w", err)
	}
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return o, err
	}
	if strings.Contains(o.Dir, "${") {
		return o, fmt.Errorf("the folder %q cannot hold the local Nomad, which would expand the ${ in its name", o.Dir)
	}
	if err := makeDir(o.Dir, 0o700); err != nil {
		return o, err
	}
	o.Dir, err = filepath.EvalSymlinks(o.Dir)
	return o, err
}

func (n *Node) path(parts ...string) string {
	return filepath.Join(n.opts.Dir, filepath.Join(parts...))
}

// installAgent fills the agent folder, which tasks read as any user.
func (n *Node) installAgent() error {
	if err := makeDir(n.AgentDir, 0o755); err != nil || n.opts.Agent == "" {
		return err
	}
	program, err := os.ReadFile(n.opts.Agent)
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(n.AgentDir, "yurt-agent"), program, 0o755)
}
