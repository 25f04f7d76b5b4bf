package local

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"text/template"
)

//go:embed config.hcl.tmpl
var configText string

// computePerCore, in Nomad's MHz, overcommits a core about four times: spaces mostly idle.
const computePerCore = 10_000

// config fills config.hcl.tmpl.
type config struct {
	state
	Name, Pool                       string
	Role, Gossip, StateDir, Loopback string
	Drivers, Docker, CNIPath         string
	AgentVolume, ToolsVolume         string
	Compute                          int
	Exec, Impatient                  bool
}

func (n *Node) writeConfigs(st state) error {
	c := n.config(st)
	return errors.Join(n.writeConfig(n.server, c), n.writeConfig(n.client, c))
}

func (n *Node) config(st state) config {
	c := config{
		Name:        NodeName,
		state:       st,
		Gossip:      base64.StdEncoding.EncodeToString(st.GossipKey),
		StateDir:    n.clientStateDir(),
		Loopback:    "lo0",
		Drivers:     strings.Join(n.machine.drivers(), ","),
		CNIPath:     n.machine.cniPath,
		AgentVolume: AgentVolume,
		ToolsVolume: ToolsVolume,
		Compute:     runtime.NumCPU() * computePerCore,
		Impatient:   n.opts.Impatient,
		Exec:        n.machine.noExec == nil,
	}
	if runtime.GOOS == "linux" {
		c.Loopback = "lo"
	}
	if n.machine.noDocker == nil {
		c.Docker = n.machine.docker
	}
	return c
}

// writeConfig takes "path" to lie in the node's folder, and "own" in that of the process.
func (n *Node) writeConfig(p *process, c config) error {
	templates := template.Must(template.New("").Funcs(template.FuncMap{
		"path": func(name string) string { return strconv.Quote(n.path(name)) },
		"own":  func(name string) string { return strconv.Quote(filepath.Join(filepath.Dir(p.configFile), name)) },
	}).Parse(configText))
	c.Role = p.role
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, p.role, c); err != nil {
		return err
	}
	return replaceFile(p.configFile, text.Bytes(), 0o600)
}

// clientStateDir is where Nomad puts the sockets and mounts of CSI plugins.
func (n *Node) clientStateDir() string { return filepath.Join(n.shortDir, "client", "state") }

// environment is all that Nomad, and so every task outside Docker, inherits.
func (n *Node) environment() []string {
	path := systemPath
	if n.Form.Driver == RawExec {
		path = os.Getenv("PATH") + ":" + path // such a space runs as the user, with the user's tools
	}
	if dir := filepath.Dir(n.machine.iptables); n.machine.iptables != "" && !strings.Contains(path+":", dir+":") {
		path += ":" + dir
	}
	return []string{"PATH=" + strings.TrimPrefix(path, ":")}
}
