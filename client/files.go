package client

import (
	"context"
	"io"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Folder lists a folder of a space. A relative path starts at its home.
func (c *Client) Folder(ctx context.Context, ref, folder string) (wire.Folder, error) {
	return call[wire.Folder](ctx, c, http.MethodGet, path("/spaces/%s/files", ref)+query("path", folder), nil)
}

// Download returns a file of a space, or a folder as a zip archive. The caller closes it.
func (c *Client) Download(ctx context.Context, ref, file string) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path("/spaces/%s/files/content", ref)+query("path", file), nil)
}
