package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// EditSchedule changes when a space starts and stops by itself.
func (c *Client) EditSchedule(ctx context.Context, ref string, edit wire.ScheduleEdit) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPatch, path("/spaces/%s/schedule", ref), edit)
}

// Hold keeps a space from being stopped for being idle.
func (c *Client) Hold(ctx context.Context, ref string, hold wire.Hold) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/hold", ref), hold)
}

// Wake starts a stopped space for someone who is connecting to it. It does not wait.
func (c *Client) Wake(ctx context.Context, ref string, wake wire.Wake) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/wake", ref), wake)
}

// UnusedPeriod returns how long a space goes unused before it is flagged.
func (c *Client) UnusedPeriod(ctx context.Context) (wire.UnusedPeriod, error) {
	return call[wire.UnusedPeriod](ctx, c, http.MethodGet, "/unused-period", nil)
}

// SetUnusedPeriod changes how long a space goes unused before it is flagged.
func (c *Client) SetUnusedPeriod(ctx context.Context, period wire.UnusedPeriod) (wire.UnusedPeriod, error) {
	return call[wire.UnusedPeriod](ctx, c, http.MethodPut, "/unused-period", period)
}
