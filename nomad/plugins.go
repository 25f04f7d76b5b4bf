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

// ability is something that a plugin's controller may be able to do.
type ability func(api.CSIControllerInfo) bool

func createsVolumes(can api.CSIControllerInfo) bool { return can.SupportsCreateDelete }
func growsVolumes(can api.CSIControllerInfo) bool   { return can.SupportsExpand }
func takesSnapshots(can api.CSIControllerInfo) bool { return can.SupportsCreateDeleteSnapshot }

// offered asks only healthy controllers: Nomad lists one that is restarting as able to do nothing.
func offered(plugin api.CSIPlugin, wanted ability) (able, known bool) {
	for _, controller := range plugin.Controllers {
		if controller.Healthy {
			able, known = able || wanted(valueOf(controller.ControllerInfo)), true
		}
	}
	return able, known
}

func surelyLacks(plugin api.CSIPlugin, wanted ability) bool {
	able, known := offered(plugin, wanted)
	return known && !able || !plugin.ControllerRequired && len(plugin.Controllers) == 0 && plugin.NodesHealthy > 0
}

// doubtLack turns Nomad's word that a plugin cannot do something into passing trouble, unless the plugin
// confirms it. Nomad goes by any one controller, healthy or not.
func (c *Client) doubtLack(ctx context.Context, err error, pluginID string, wanted ability) error {
	if !says(err, "does not support creating volumes") && !says(err, "does not support snapshot") &&
		!says(err, "is not implemented by this controller") && !says(err, "has no controller") {
		return err
	}
	if plugin, readErr := c.plugin(ctx, pluginID); readErr == nil && surelyLacks(plugin, wanted) {
		return err
	}
	return fmt.Errorf("a controller of storage plugin %q is not healthy yet", pluginID)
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
