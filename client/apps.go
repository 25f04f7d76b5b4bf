package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Ports lists a space's apps and the ports that it listens on.
func (c *Client) Ports(ctx context.Context, ref string) ([]wire.Port, error) {
	return list[wire.Port](ctx, c, path("/spaces/%s/ports", ref))
}

// Share says who may open a port until the space next stops.
func (c *Client) Share(ctx context.Context, ref string, port int, audience wire.Audience) error {
	return c.do(ctx, http.MethodPut, path("/spaces/%s/ports/%s/share", ref, strconv.Itoa(port)), wire.Share{Audience: audience})
}

// AppPolicy returns what admins allow of sharing.
func (c *Client) AppPolicy(ctx context.Context) (wire.AppPolicy, error) {
	return call[wire.AppPolicy](ctx, c, http.MethodGet, "/app-policy", nil)
}

// SetAppPolicy changes what admins allow of sharing.
func (c *Client) SetAppPolicy(ctx context.Context, policy wire.AppPolicy) error {
	return c.do(ctx, http.MethodPut, "/app-policy", policy)
}
