package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Images describes a template's images, and how far each node is with them.
func (c *Client) Images(ctx context.Context, template string) (wire.Images, error) {
	return call[wire.Images](ctx, c, http.MethodGet, path("/templates/%s/images", template), nil)
}

// PullImages has every eligible node pull and hold a template's images.
func (c *Client) PullImages(ctx context.Context, template string, wait Wait) (wire.Images, error) {
	return call[wire.Images](ctx, c, http.MethodPost, path("/templates/%s/images", template)+wait.query(), nil)
}

// RemoveImages lets go of a template's images, which Nomad then removes.
func (c *Client) RemoveImages(ctx context.Context, template string, wait Wait) (wire.Images, error) {
	return call[wire.Images](ctx, c, http.MethodDelete, path("/templates/%s/images", template)+wait.query(), nil)
}
