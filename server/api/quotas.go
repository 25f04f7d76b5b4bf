package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) quotaRoutes() {
	value(s, "GET /quota", "Get a user's quota and use", func(ctx context.Context, who model.Actor, in *struct {
		User string `query:"user" maxLength:"254" doc:"Default: the caller."`
	},
	) (wire.Quota, error) {
		return s.Quotas.Of(ctx, who, in.User)
	})
	list(s, "GET /quotas", "List quota rules", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.QuotaRule, error) {
		return s.Quotas.Rules(ctx, who)
	})
	action(s, "PUT /quotas", "Set or remove a quota rule", func(ctx context.Context, who model.Actor, in *body[wire.QuotaRule]) error {
		return s.Quotas.Set(ctx, who, in.Body)
	})
	value(s, "POST /space-estimate", "Estimate the cost of a new space", func(ctx context.Context, who model.Actor, in *body[wire.NewSpace]) (wire.Estimate, error) {
		return s.Spaces.Estimate(ctx, who, in.Body)
	})
}
