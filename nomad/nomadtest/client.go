package nomadtest

import (
	"fmt"
	"testing"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/local"
)

// AddClient runs a further client node beside local.NodeName, for as long as the Nomad runs.
// Under Options.CSI it waits for the directory plugin there, which serves all nodes from one folder.
func (n *Nomad) AddClient(t testing.TB, opts local.ClientOptions) *local.Client {
	t.Helper()
	client, err := n.Node.AddClient(t.Context(), opts)
	check(t, err)
	if n.csi {
		await.Until(t, "the plugin is healthy on "+opts.Name, func() error {
			plugin, _, err := n.API().CSIPlugins().Info(local.PluginID, nil)
			if err == nil && (plugin.Nodes[client.ID] == nil || !plugin.Nodes[client.ID].Healthy) {
				return fmt.Errorf("it is on %d nodes", plugin.NodesHealthy)
			}
			return err
		})
	}
	return client
}
