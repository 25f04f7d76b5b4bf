package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Pools lists the warm pools of one template, or with "" of all.
func (c *Client) Pools(ctx context.Context, template string) ([]wire.Pool, error) {
	return list[wire.Pool](ctx, c, "/pools"+query("template", template))
}

// ResizePool says how many spaces of a template to keep warm.
func (c *Client) ResizePool(ctx context.Context, template string, size wire.PoolSize, wait Wait) (wire.Pool, error) {
	return call[wire.Pool](ctx, c, http.MethodPut, path("/templates/%s/pool", template)+wait.query(), size)
}
