package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Globals lists the globals of one template, or with "" those for all.
func (c *Client) Globals(ctx context.Context, template string) ([]wire.Global, error) {
	return list[wire.Global](ctx, c, "/globals"+query("template", template))
}

// SetGlobal sets a global for one template, or with "" for all.
func (c *Client) SetGlobal(ctx context.Context, template, name, value string) error {
	return c.do(ctx, http.MethodPut, path("/globals/%s", name)+query("template", template), wire.Value{Value: value})
}

// DeleteGlobal removes a global.
func (c *Client) DeleteGlobal(ctx context.Context, template, name string) error {
	return c.do(ctx, http.MethodDelete, path("/globals/%s", name)+query("template", template), nil)
}

// Secrets lists the caller's own secrets, or the global ones.
func (c *Client) Secrets(ctx context.Context, global bool) ([]wire.Secret, error) {
	return list[wire.Secret](ctx, c, "/secrets"+query("global", global))
}

// SetSecret stores a secret.
func (c *Client) SetSecret(ctx context.Context, global bool, name, value string) error {
	return c.do(ctx, http.MethodPut, path("/secrets/%s", name)+query("global", global), wire.Value{Value: value})
}

// DeleteSecret removes a secret.
func (c *Client) DeleteSecret(ctx context.Context, global bool, name string) error {
	return c.do(ctx, http.MethodDelete, path("/secrets/%s", name)+query("global", global), nil)
}

// JobDefaults returns what applies to every template's job.
func (c *Client) JobDefaults(ctx context.Context) (wire.JobDefaults, error) {
	return call[wire.JobDefaults](ctx, c, http.MethodGet, "/job-defaults", nil)
}

// SetJobDefaults replaces the job defaults.
func (c *Client) SetJobDefaults(ctx context.Context, defaults wire.JobDefaults) error {
	return c.do(ctx, http.MethodPut, "/job-defaults", defaults)
}
