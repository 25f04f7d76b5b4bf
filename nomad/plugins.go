package nomad

import (
	"context"
	"fmt"

	"github.com/hashicorp/nomad/api"
)

// pluginTrouble says why a CSI plugin cannot serve, or nothing if it can.
func (c *Client) pluginTrouble(ctx context.Context, pluginID string) (string, error) {
	plugin, err := read(ctx, "", func(options *api.QueryOptions) (*api.CSIPlugin, *api.QueryMeta, error) {
		return c.calls.CSIPlugins().Info(pluginID, options)
	})
	switch {
	case says(err, "plugin not found"):
		return fmt.Sprintf("storage plugin %q is not running in Nomad yet", pluginID), nil
	case err != nil:
		return "", err
	case plugin.NodesHealthy == 0 || plugin.ControllerRequired && plugin.ControllersHealthy == 0:
		return fmt.Sprintf("storage plugin %q is not healthy yet", pluginID), nil
	}
	return "", nil
}

// FirstStoragePlugin returns the ID of a CSI plugin that can create volumes, or nothing.
func (c *Client) FirstStoragePlugin(ctx context.Context) (string, error) {
	plugins, err := read(ctx, "", c.calls.CSIPlugins().List)
	for _, plugin := range plugins {
		if plugin.NodesHealthy > 0 && plugin.ControllersHealthy > 0 {
			return plugin.ID, nil
		}
	}
	return "", err
}
