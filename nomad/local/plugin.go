package local

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
)

const pluginJobPrefix = "yurt-csi-"

func isPluginJob(id string) bool { return strings.HasPrefix(id, pluginJobPrefix) }

// RunPlugin runs a CSI plugin on the node, without waiting for it to be healthy.
// The command gets two more arguments: dir, and the socket to listen on. A plugin
// that already runs unchanged is left alone.
func (n *Node) RunPlugin(ctx context.Context, id string, command []string, dir string) error {
	return n.runPlugin(ctx, pluginHost{job: pluginJobPrefix + id, node: NodeName, stateDir: n.clientStateDir()}, id, command, dir)
}

// pluginHost is the client that a plugin's job is for. Each has a job of its own, whose paths suit no other.
type pluginHost struct{ job, node, pool, stateDir string }

func (n *Node) runPlugin(ctx context.Context, host pluginHost, id string, command []string, dir string) error {
	program, err := programPath(command[0])
	if err != nil {
		return fmt.Errorf("finding the storage plugin: %w", err)
	}
	csiDir := filepath.Join(host.stateDir, "csi")
	socket := filepath.Join(csiDir, "plugins", "${NOMAD_ALLOC_ID}", "csi.sock")

	// Nomad probes the socket the moment that the plugin's task starts, and loses
	// ten seconds if it is not there. So a sidecar serves it, a little ahead of an
	// idle task that Nomad takes for the plugin.
	serve := pluginTask("serve", program, slices.Concat(command[1:], []string{dir, socket})...)
	serve.Lifecycle = &api.TaskLifecycle{Hook: api.TaskLifecycleHookPrestart, Sidecar: true}
	serve.Resources.MemoryMB = new(256)
	announce := pluginTask("announce", "/bin/sleep", "2147483647")
	announce.CSIPluginConfig = &api.TaskCSIPluginConfig{
		ID:                  id,
		Type:                api.CSIPluginTypeMonolith,
		StagePublishBaseDir: filepath.Join(csiDir, "monolith", id), // raw_exec remaps no paths
	}

	group := api.NewTaskGroup("plugin", 1).AddTask(serve).AddTask(announce)
	group.RestartPolicy = &api.RestartPolicy{Mode: new("delay"), Attempts: new(10), Interval: new(time.Minute), Delay: new(time.Second)}
	job := api.NewSystemJob(host.job, "storage plugin "+id, "global", 100).AddTaskGroup(group)
	job.Constrain(api.NewConstraint("${node.unique.name}", "=", host.node)).NodePool = &host.pool
	job.Update = &api.UpdateStrategy{MaxParallel: new(0)}
	if _, _, err := n.api.Jobs().Register(job, write(ctx)); err != nil {
		return fmt.Errorf("submitting the storage plugin: %w", err)
	}
	return nil
}

func pluginTask(name, program string, args ...string) *api.Task {
	return api.NewTask(name, RawExec).SetConfig("command", program).SetConfig("args", args).
		Require(&api.Resources{CPU: new(100), MemoryMB: new(32)})
}
