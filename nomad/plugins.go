package nomad

import (
	"context"
	"fmt"
	"net/url"

	"github.com/hashicorp/nomad/api"
)

// plugin reads a CSI plugin. One that Nomad does not know has no ID.
func (c *Client) plugin(ctx context.Context, id string) (api.CSIPlugin, error) {
	plugin, err := read(ctx, "", func(options *api.QueryOptions) (*api.CSIPlugin, *api.QueryMeta, error) {
		return c.calls.CSIPlugins().Info(url.PathEscape(id), options)
	})
	if says(err, "plugin not found") {
		err = nil
	}
	return valueOf(plugin), err
}

// pluginTrouble says why a CSI plugin cannot serve, or nothing if it can.
func (c *Client) pluginTrouble(ctx context.Context, pluginID string) (string, error) {
	plugin, err := c.plugin(ctx, pluginID)
	switch {
	case err != nil:
		return "", err
	case plugin.ID == "":
		return fmt.Sprintf("storage plugin %q is not running in Nomad yet", pluginID), nil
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
