package wire

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Cluster is the nodes that spaces run on, as far as Yurt's Nomad token may see them.
type Cluster struct {
	Nodes   []Node          `json:"nodes"`
	Pools   []NodePool      `json:"pools"`
	Plugins []StoragePlugin `json:"plugins"`
	Missing []MissingRight  `json:"missing_rights"`
}

// MissingRight is a rule that the policies of Yurt's Nomad token lack.
type MissingRight struct {
	Rule string `json:"rule" doc:"In Nomad's ACL language."`
	For  string `json:"for" doc:"What cannot be done without it."`
}

// NodeState sums up whether a node takes spaces.
type NodeState string

// The states of a node.
const (
	NodeInService    NodeState = "in service"
	NodeOutOfService NodeState = "out of service"
	NodeDraining     NodeState = "draining"
	NodeJoining      NodeState = "joining"
	NodeOutOfContact NodeState = "out of contact"
	NodeDown         NodeState = "down"
)

// Dead reports whether Nomad has stopped hearing from the node.
func (s NodeState) Dead() bool { return s == NodeDown || s == NodeOutOfContact }

// Node is one Nomad client.
type Node struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	State       NodeState         `json:"state" enum:"in service,out of service,draining,joining,out of contact,down"`
	Status      string            `json:"status" doc:"As Nomad has it, such as ready or down."`
	Eligible    bool              `json:"eligible" doc:"Nomad may place work on it while it is ready."`
	Pool        string            `json:"pool"`
	Datacenter  string            `json:"datacenter"`
	Class       string            `json:"class"`
	Address     string            `json:"address"`
	Version     string            `json:"version" doc:"Of Nomad."`
	System      string            `json:"system" doc:"Its operating system and architecture."`
	Labels      map[string]string `json:"labels" doc:"The meta of its configuration."`
	Drivers     []Health          `json:"drivers" doc:"The task drivers that it has."`
	Plugins     []Health          `json:"plugins" doc:"The storage plugins that mount volumes on it."`
	Networks    []NodeNetwork     `json:"host_networks"`
	HostVolumes []string          `json:"host_volumes" doc:"Those of its configuration."`
	Load
	Spaces []NodeSpace `json:"spaces" doc:"Those that run on it."`
}

// Load is how much of one or more nodes is spoken for, by the jobs that Yurt's Nomad token may read.
type Load struct {
	CPU    Reserved `json:"cpu" doc:"In MHz."`
	Memory Reserved `json:"memory" doc:"In MiB."`
}

// Reserved is a part of a whole.
type Reserved struct {
	Reserved int64 `json:"reserved"`
	Total    int64 `json:"total"`
}

// Add counts another load in.
func (l *Load) Add(other Load) {
	l.CPU = Reserved{l.CPU.Reserved + other.CPU.Reserved, l.CPU.Total + other.CPU.Total}
	l.Memory = Reserved{l.Memory.Reserved + other.Memory.Reserved, l.Memory.Total + other.Memory.Total}
}

// CPUText reads as "1.5 of 20 GHz".
func (l Load) CPUText() string { return l.CPU.text(1000, "GHz") }

// MemoryText reads as "0.3 of 7.8 GiB".
func (l Load) MemoryText() string { return l.Memory.text(1024, "GiB") }

func (r Reserved) text(perUnit float64, unit string) string {
	in := func(amount int64) string { return humanize.Ftoa(math.Round(float64(amount)/perUnit*10) / 10) }
	return fmt.Sprintf("%s of %s %s", in(r.Reserved), in(r.Total), unit)
}

// Health is how a driver or a storage plugin does on a node.
type Health struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
	Detail  string `json:"detail,omitempty" doc:"Why it is not healthy."`
}

func (h Health) String() string {
	if h.Healthy {
		return h.Name
	}
	return strings.TrimSuffix(h.Name+" is unhealthy: "+h.Detail, ": ")
}

// NodeNetwork is a network of a node that a job's ports can name.
type NodeNetwork struct {
	Name      string `json:"name"`
	CIDR      string `json:"cidr,omitempty"`
	Interface string `json:"interface,omitempty"`
}

func (n NodeNetwork) String() string {
	return fmt.Sprintf("%s (%s)", n.Name, strings.TrimSpace(n.CIDR+" "+n.Interface))
}

// NodeSpace is what those who look after nodes learn of a space.
type NodeSpace struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Owner    string `json:"owner"`
	Template string `json:"template"`
	State    State  `json:"state"`
}

// FullName is NAME@OWNER, or NAME for a space that nobody owns.
func (s NodeSpace) FullName() string { return strings.TrimSuffix(s.Name+"@"+s.Owner, "@") }

// NodePool is a set of nodes that a job can ask for.
type NodePool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	BuiltIn     bool   `json:"built_in" doc:"It cannot be deleted."`
	Nodes       int    `json:"nodes"`
	InService   int    `json:"in_service" doc:"How many of its nodes take spaces. CPU and memory are of those."`
	Spaces      int    `json:"spaces"`
	Load
}

// NewNodePool asks for a pool.
type NewNodePool struct {
	Name        string `json:"name" maxLength:"128"`
	Description string `json:"description,omitempty" maxLength:"256"`
}

// StoragePlugin is a CSI plugin across the cluster.
type StoragePlugin struct {
	ID                  string `json:"id"`
	Provider            string `json:"provider"`
	Healthy             bool   `json:"healthy" doc:"All that should run of it does."`
	ControllersHealthy  int    `json:"controllers_healthy"`
	ControllersExpected int    `json:"controllers_expected"`
	NodesHealthy        int    `json:"nodes_healthy"`
	NodesExpected       int    `json:"nodes_expected"`
}

// HealthText counts the plugin's healthy parts.
func (p StoragePlugin) HealthText() string {
	return fmt.Sprintf("%d of %d nodes, %d of %d controllers", p.NodesHealthy, p.NodesExpected, p.ControllersHealthy, p.ControllersExpected)
}

// NodeImpact is what it means to do without a node, whether it is drained or removed.
type NodeImpact struct {
	Node      Node            `json:"node"`
	Moving    []AffectedSpace `json:"moving" doc:"Those that Nomad can start on another node."`
	Stranded  []AffectedSpace `json:"stranded" doc:"Those that cannot run without the node, stopped ones too."`
	Volumes   []NodeVolume    `json:"volumes" doc:"The volumes whose files are on the node's own disk."`
	OtherJobs []string        `json:"other_jobs" doc:"The jobs on it that are not spaces or system jobs, as far as Yurt may read them."`
}

// DrainText says what a drain does.
func (i NodeImpact) DrainText() string {
	return fmt.Sprintf("this takes node %s out of service. Spaces that move start afresh on another node, which ends their terminals and processes. "+
		"Those that cannot move stop, and cannot start until it is back in service. No volume is touched", i.Node.Name)
}

// RemovalText says what a removal does.
func (i NodeImpact) RemovalText() string {
	return fmt.Sprintf("this has Nomad forget node %s. Spaces that cannot move stop, and the volumes on its disk are out of reach unless it joins again. "+
		"Make sure that the machine is off: if it still runs a space that moves, two copies may write to one disk and damage it", i.Node.Name)
}

// AffectedSpace is a space with what becomes of it.
type AffectedSpace struct {
	NodeSpace
	Reason string `json:"reason" doc:"What it takes along, or why it cannot move."`
}

// NodeVolume is a volume that lives on a node.
type NodeVolume struct {
	ID    string `json:"id" doc:"In Yurt."`
	Name  string `json:"name"`
	Owner string `json:"owner" doc:"Empty if it has none, as for a shared one."`
}

func (v NodeVolume) String() string {
	if v.Owner == "" {
		return v.Name
	}
	return v.Name + " of " + v.Owner
}

// Drain says how to drain a node.
type Drain struct {
	Deadline string `json:"deadline,omitempty" maxLength:"100" doc:"How long Nomad lets other jobs move in good order before it ends them, such as 30m. Default: 1h."`
}

// NodeService puts a node in or out of service.
type NodeService struct {
	InService bool `json:"in_service" doc:"False keeps new work off it and ends none. Either also ends a drain."`
}

// NewNode describes a node that is to join.
type NewNode struct {
	Pool       string `query:"pool" maxLength:"128" doc:"Default: default."`
	Datacenter string `query:"datacenter" maxLength:"128" doc:"Default: that of most nodes."`
}

// NodeConfig is the configuration of a Nomad client.
type NodeConfig struct {
	HCL string `json:"hcl"`
}

// Pin names the only node that a space may start on.
type Pin struct {
	Node string `json:"node" minLength:"1" maxLength:"255" doc:"Its name or ID."`
}
