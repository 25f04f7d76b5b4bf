package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// NodeRef is the node in an operation's path.
type NodeRef struct {
	Node string `path:"node" maxLength:"255" doc:"A name, an ID, or the first 8 or more characters of one."`
}

type nodeBody[T any] struct {
	NodeRef
	Body T
}

func (s server) nodeRoutes() {
	value(s, "GET /cluster", "Get the cluster", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.Cluster, error) {
		return s.Nodes.Cluster(ctx, who)
	})
	value(s, "GET /cluster/client-config", "Get a new node's configuration", func(ctx context.Context, who model.Actor, in *wire.NewNode) (wire.NodeConfig, error) {
		return s.Nodes.Config(ctx, who, *in)
	})
	list(s, "GET /cluster/storage-plugins", "List storage plugins", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.StoragePlugin, error) {
		return s.Nodes.StoragePlugins(ctx, who)
	})
	list(s, "GET /nodes", "List nodes", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Node, error) {
		return s.Nodes.List(ctx, who)
	})
	value(s, "GET /nodes/{node}", "Get a node", func(ctx context.Context, who model.Actor, in *NodeRef) (wire.Node, error) {
		return s.Nodes.Get(ctx, who, in.Node)
	})
	value(s, "PATCH /nodes/{node}", "Put a node in or out of service", func(ctx context.Context, who model.Actor, in *nodeBody[wire.NodeService]) (wire.Node, error) {
		return s.Nodes.SetInService(ctx, who, in.Node, in.Body.InService)
	})
	value(s, "GET /nodes/{node}/impact", "Preview a node's drain or removal", func(ctx context.Context, who model.Actor, in *NodeRef) (wire.NodeImpact, error) {
		return s.Nodes.Impact(ctx, who, in.Node)
	})
	value(s, "POST /nodes/{node}/drain", "Drain a node", func(ctx context.Context, who model.Actor, in *nodeBody[*wire.Drain]) (wire.NodeImpact, error) {
		return s.Nodes.Drain(ctx, who, in.Node, optional(in.Body))
	})
	value(s, "DELETE /nodes/{node}", "Remove a dead node", func(ctx context.Context, who model.Actor, in *NodeRef) (wire.NodeImpact, error) {
		return s.Nodes.Remove(ctx, who, in.Node)
	})

	value(s, "PUT /spaces/{space}/pin", "Pin a space to a node", func(ctx context.Context, who model.Actor, in *spaceBody[wire.Pin]) (wire.Space, error) {
		return s.Nodes.Pin(ctx, who, in.Space, in.Body)
	})
	value(s, "DELETE /spaces/{space}/pin", "Unpin a space", func(ctx context.Context, who model.Actor, in *SpaceRef) (wire.Space, error) {
		return s.Spaces.Unpin(ctx, who, in.Space)
	})
	list(s, "GET /node-pools", "List node pools", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.NodePool, error) {
		return s.Nodes.Pools(ctx, who)
	})
	value(s, "POST /node-pools", "Create a node pool", func(ctx context.Context, who model.Actor, in *body[wire.NewNodePool]) (wire.NodePool, error) {
		return s.Nodes.CreatePool(ctx, who, in.Body)
	}, created)
	action(s, "DELETE /node-pools/{pool}", "Delete a node pool", func(ctx context.Context, who model.Actor, in *struct {
		Pool string `path:"pool" maxLength:"128"`
	},
	) error {
		return s.Nodes.DeletePool(ctx, who, in.Pool)
	})
}
