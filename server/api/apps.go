package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) appRoutes() {
	list(s, "GET /spaces/{space}/ports", "List a space's apps and ports", func(ctx context.Context, who model.Actor, in *SpaceRef) ([]wire.Port, error) {
		return s.Apps.Ports(ctx, who, in.Space)
	})
	action(s, "PUT /spaces/{space}/ports/{port}/share", "Say who may open a port", func(ctx context.Context, who model.Actor, in *struct {
		SpaceRef
		Port int `path:"port" minimum:"1" maximum:"65535"`
		Body wire.Share
	},
	) error {
		return s.Apps.Share(ctx, who, in.Space, in.Port, in.Body.Audience)
	})
	value(s, "GET /app-policy", "Get the policy for sharing ports", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.AppPolicy, error) {
		return s.Apps.Policy(ctx, who)
	})
	action(s, "PUT /app-policy", "Set the policy for sharing ports", func(ctx context.Context, who model.Actor, in *body[wire.AppPolicy]) error {
		return s.Apps.SetPolicy(ctx, who, in.Body)
	})
	value(s, "GET /spaces/{space}/usage", "Get a space's usage", func(ctx context.Context, who model.Actor, in *SpaceRef) (wire.Usage, error) {
		return s.Spaces.Usage(ctx, who, in.Space)
	})
}
