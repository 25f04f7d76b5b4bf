package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) scheduleRoutes() {
	value(s, "PATCH /spaces/{space}/schedule", "Change a space's schedule", func(ctx context.Context, who model.Actor, in *spaceBody[wire.ScheduleEdit]) (wire.Space, error) {
		return s.Schedules.Edit(ctx, who, in.Space, in.Body)
	})
	value(s, "POST /spaces/{space}/hold", "Hold off a space's idle stop", func(ctx context.Context, who model.Actor, in *spaceBody[*wire.Hold]) (wire.Space, error) {
		return s.Schedules.Hold(ctx, who, in.Space, optional(in.Body))
	})
	value(s, "POST /spaces/{space}/wake", "Start a space for a connection", func(ctx context.Context, who model.Actor, in *spaceBody[*wire.Wake]) (wire.Space, error) {
		return s.Spaces.Wake(ctx, who, in.Space, optional(in.Body))
	})
	value(s, "GET /unused-period", "Get the period after which a space is unused", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.UnusedPeriod, error) {
		return s.Schedules.UnusedPeriod(ctx, who)
	})
	value(s, "PUT /unused-period", "Set the period after which a space is unused", func(ctx context.Context, who model.Actor, in *body[wire.UnusedPeriod]) (wire.UnusedPeriod, error) {
		return s.Schedules.SetUnusedPeriod(ctx, who, in.Body)
	})
}
