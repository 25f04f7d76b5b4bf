package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Webhooks lists every webhook.
func (c *Client) Webhooks(ctx context.Context) ([]wire.Webhook, error) {
	return list[wire.Webhook](ctx, c, "/webhooks")
}

// CreateWebhook adds a webhook, and returns it with its secret.
func (c *Client) CreateWebhook(ctx context.Context, request wire.NewWebhook) (wire.Webhook, error) {
	return call[wire.Webhook](ctx, c, http.MethodPost, "/webhooks", request)
}

// DeleteWebhook removes a webhook.
func (c *Client) DeleteWebhook(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, path("/webhooks/%s", name), nil)
}

// Deliveries returns a webhook's latest deliveries, newest first.
func (c *Client) Deliveries(ctx context.Context, name string) ([]wire.Delivery, error) {
	return list[wire.Delivery](ctx, c, path("/webhooks/%s/deliveries", name))
}

// TestWebhook sends a webhook one event, and returns what came of it.
func (c *Client) TestWebhook(ctx context.Context, name string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, http.MethodPost, path("/webhooks/%s/test", name), nil)
}
