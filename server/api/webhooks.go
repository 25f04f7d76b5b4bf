package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) webhookRoutes() {
	list(s, "GET /webhooks", "List webhooks", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Webhook, error) {
		return s.Webhooks.List(ctx, who)
	})
	value(s, "POST /webhooks", "Create a webhook", func(ctx context.Context, who model.Actor, in *body[wire.NewWebhook]) (wire.Webhook, error) {
		return s.Webhooks.Create(ctx, who, in.Body)
	}, created)
	action(s, "DELETE /webhooks/{name}", "Delete a webhook", func(ctx context.Context, who model.Actor, in *NameRef) error {
		return s.Webhooks.Delete(ctx, who, in.Name)
	})
	list(s, "GET /webhooks/{name}/deliveries", "List a webhook's deliveries", func(ctx context.Context, who model.Actor, in *NameRef) ([]wire.Delivery, error) {
		return s.Webhooks.Deliveries(ctx, who, in.Name)
	})
	value(s, "POST /webhooks/{name}/test", "Test a webhook", func(ctx context.Context, who model.Actor, in *NameRef) (wire.Delivery, error) {
		return s.Webhooks.Test(ctx, who, in.Name)
	}, s.lasting)
}
