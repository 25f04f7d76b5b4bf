package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Cluster returns the nodes, pools and storage plugins, and the rights that Yurt's Nomad token lacks.
func (c *Client) Cluster(ctx context.Context) (wire.Cluster, error) {
	return call[wire.Cluster](ctx, c, http.MethodGet, "/cluster", nil)
}

// StoragePlugins lists the CSI plugins with their health.
func (c *Client) StoragePlugins(ctx context.Context) ([]wire.StoragePlugin, error) {
	return list[wire.StoragePlugin](ctx, c, "/cluster/storage-plugins")
}

// Nodes lists every node.
func (c *Client) Nodes(ctx context.Context) ([]wire.Node, error) {
	return list[wire.Node](ctx, c, "/nodes")
}

// Node returns one node. A ref is a name, an ID, or the first 8 or more characters of one.
func (c *Client) Node(ctx context.Context, ref string) (wire.Node, error) {
	return call[wire.Node](ctx, c, http.MethodGet, path("/nodes/%s", ref), nil)
}

// SetInService says whether new work may go to a node, and ends any drain of it.
func (c *Client) SetInService(ctx context.Context, ref string, inService bool) (wire.Node, error) {
	return call[wire.Node](ctx, c, http.MethodPatch, path("/nodes/%s", ref), wire.NodeService{InService: inService})
}

// NodeImpact says what a drain or the removal of a node would do. It changes nothing.
func (c *Client) NodeImpact(ctx context.Context, ref string) (wire.NodeImpact, error) {
	return call[wire.NodeImpact](ctx, c, http.MethodGet, path("/nodes/%s/impact", ref), nil)
}

// Drain begins to empty a node.
func (c *Client) Drain(ctx context.Context, ref string, drain wire.Drain) (wire.NodeImpact, error) {
	return call[wire.NodeImpact](ctx, c, http.MethodPost, path("/nodes/%s/drain", ref), drain)
}

// RemoveNode has Nomad forget a dead node.
func (c *Client) RemoveNode(ctx context.Context, ref string) (wire.NodeImpact, error) {
	return call[wire.NodeImpact](ctx, c, http.MethodDelete, path("/nodes/%s", ref), nil)
}

// NodeConfig returns the configuration of a Nomad client that joins the cluster.
func (c *Client) NodeConfig(ctx context.Context, node wire.NewNode) (wire.NodeConfig, error) {
	return call[wire.NodeConfig](ctx, c, http.MethodGet, "/cluster/client-config"+query("pool", node.Pool, "datacenter", node.Datacenter), nil)
}

// NodePools lists every node pool.
func (c *Client) NodePools(ctx context.Context) ([]wire.NodePool, error) {
	return list[wire.NodePool](ctx, c, "/node-pools")
}

// CreateNodePool adds an empty node pool.
func (c *Client) CreateNodePool(ctx context.Context, pool wire.NewNodePool) (wire.NodePool, error) {
	return call[wire.NodePool](ctx, c, http.MethodPost, "/node-pools", pool)
}

// DeleteNodePool deletes a node pool that nothing is in.
func (c *Client) DeleteNodePool(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, path("/node-pools/%s", name), nil)
}

// Pin lets a space start on one node only, given by name or ID.
func (c *Client) Pin(ctx context.Context, ref, node string) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPut, path("/spaces/%s/pin", ref), wire.Pin{Node: node})
}

// Unpin lets a space start on any node.
func (c *Client) Unpin(ctx context.Context, ref string) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodDelete, path("/spaces/%s/pin", ref), nil)
}
