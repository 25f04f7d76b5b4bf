// Package starters holds the templates that come with Yurt: local mode's shell, and
// those for a cluster, which admins install and then edit as their own.
package starters

import (
	"embed"
	"io/fs"
	"strings"
	"text/template"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

//go:embed hcl/*.hcl
var clusterStarters embed.FS

// Names lists the starters for a cluster.
func Names() []string {
	paths, _ := fs.Glob(clusterStarters, "hcl/*.hcl") // fails only for a bad pattern
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(strings.TrimPrefix(path, "hcl/"), ".hcl")
	}
	return paths
}

// Files returns a starter for a cluster, or nil if there is none of that name.
func Files(name string) templates.Files { return WithStorage(name, "") }

const pluginLine = `plugin_id    = "csi"`

// WithStorage is Files with the volumes on the given CSI plugin.
func WithStorage(name, pluginID string) templates.Files {
	content, err := clusterStarters.ReadFile("hcl/" + name + ".hcl")
	if err != nil {
		return nil
	}
	text := string(content)
	if pluginID != "" {
		text = strings.ReplaceAll(text, pluginLine, strings.Replace(pluginLine, `"csi"`, source.Quote(pluginID), 1))
	}
	return templates.Files{name + ".hcl": text}
}

// ShellName is the name of local mode's starter.
const ShellName = "shell"

// Machine is what local mode's one node can give a space.
type Machine struct {
	Driver     string
	OwnNetwork bool
	User, UID  string
	Home       string
	Image      string
	Plugin     string // the CSI plugin for homes
}

//go:embed shell.hcl.tmpl
var shellText string

// Shell returns local mode's starter for a machine, and the risks that it has there.
func Shell(machine Machine) (templates.Files, []wire.Risk) {
	var text strings.Builder
	if err := template.Must(template.New(ShellName).Parse(shellText)).Execute(&text, machine); err != nil {
		panic(err) // the text is fixed, and names only fields of Machine
	}
	var risks []wire.Risk
	switch {
	case machine.Driver == "raw_exec":
		risks = []wire.Risk{{Kind: wire.NoIsolation, Detail: `task "dev" runs under raw_exec, which does not isolate it from its node`}}
	case !machine.OwnNetwork:
		risks = []wire.Risk{{Kind: wire.HostNetwork, Detail: `task "dev" shares its node's network`}}
	}
	return templates.Files{ShellName + ".hcl": text.String()}, risks
}
