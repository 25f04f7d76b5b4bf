package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Checkup compares the database with Nomad. It changes nothing.
func (c *Client) Checkup(ctx context.Context) (wire.Checkup, error) {
	return call[wire.Checkup](ctx, c, http.MethodGet, "/doctor", nil)
}

// Fix carries out the action of a finding, if that still stands.
func (c *Client) Fix(ctx context.Context, findingID string, fix wire.Fix) error {
	return c.do(ctx, http.MethodPost, path("/doctor/%s/fix", findingID), fix)
}
