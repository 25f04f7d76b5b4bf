package api

import (
	"context"
	"iter"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) poolRoutes() {
	list(s, "GET /pools", "List warm pools", func(ctx context.Context, who model.Actor, in *struct {
		Template string `query:"template" maxLength:"100"`
	},
	) ([]wire.Pool, error) {
		return s.Pools.List(ctx, who, in.Template)
	})
	route(s, "PUT /templates/{template}/pool", "Size a warm pool", func(ctx context.Context, who model.Actor, in *struct {
		TemplateRef
		Waiting
		Body wire.PoolSize
	},
	) (*outcome[wire.Pool], error) {
		pool, err := s.Pools.Resize(ctx, who, in.Template, in.Body)
		if err != nil {
			return nil, err
		}
		return await(ctx, in.Waiting, pool, func(ctx context.Context) iter.Seq2[wire.Pool, error] { return s.Pools.Follow(ctx, who, pool) })
	}, s.lasting)
}
