package nomad

import (
	"context"
	"time"

	"github.com/hashicorp/nomad/api"
)

// SetInService says whether Nomad may place work on a node that is not being drained.
func (c *Client) SetInService(ctx context.Context, nodeID string, inService bool) error {
	return WriteNodes.explain(write(ctx, callTimeout, "", func(options *api.WriteOptions) error {
		_, err := c.calls.Nodes().ToggleEligibility(nodeID, inService, options)
		return err
	}))
}

// Drain has Nomad move a node's work elsewhere. System jobs stay, since a storage
// plugin must be there to let go of volumes, and to serve them when the node is back.
func (c *Client) Drain(ctx context.Context, nodeID string, deadline time.Duration) error {
	err := c.updateDrain(ctx, nodeID, &api.DrainOptions{DrainSpec: &api.DrainSpec{Deadline: deadline, IgnoreSystemJobs: true}})
	if says(err, "node not found") {
		return nil
	}
	return err
}

// EndDrain leaves on a node what has not moved yet.
func (c *Client) EndDrain(ctx context.Context, nodeID string, inService bool) error {
	return c.updateDrain(ctx, nodeID, &api.DrainOptions{MarkEligible: inService})
}

func (c *Client) updateDrain(ctx context.Context, nodeID string, drain *api.DrainOptions) error {
	return WriteNodes.explain(write(ctx, callTimeout, "", func(options *api.WriteOptions) error {
		_, err := c.calls.Nodes().UpdateDrainOpts(nodeID, drain, options)
		return err
	}))
}

// RemoveNode has Nomad forget a node, and give up what ran on it for lost.
func (c *Client) RemoveNode(ctx context.Context, nodeID string) error {
	_, err := read(ctx, "", func(options *api.QueryOptions) (*api.NodePurgeResponse, *api.QueryMeta, error) {
		return c.calls.Nodes().Purge(nodeID, options)
	})
	if says(err, "node not found") {
		return nil
	}
	return WriteNodes.explain(err)
}

// PutNodePool creates a pool, or replaces the one of that name.
func (c *Client) PutNodePool(ctx context.Context, name, description string) error {
	return WritePools.explain(write(ctx, callTimeout, "", func(options *api.WriteOptions) error {
		_, err := c.calls.NodePools().Register(&api.NodePool{Name: name, Description: description}, options)
		return err
	}))
}

// DeleteNodePool deletes a pool. Nomad refuses while it has nodes or unfinished jobs.
func (c *Client) DeleteNodePool(ctx context.Context, name string) error {
	return WritePools.explain(write(ctx, callTimeout, "", func(options *api.WriteOptions) error {
		_, err := c.calls.NodePools().Delete(name, options)
		return err
	}))
}
