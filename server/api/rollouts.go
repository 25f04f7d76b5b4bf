package api

import (
	"context"
	"iter"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) rolloutRoutes() {
	list(s, "GET /rollouts", "List rollouts", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Rollout, error) {
		return s.Rollouts.List(ctx, who)
	})
	value(s, "POST /rollouts/preview", "Preview a rollout", func(ctx context.Context, who model.Actor, in *body[wire.NewRollout]) (wire.RolloutPlan, error) {
		return s.Rollouts.Preview(ctx, who, in.Body)
	})
	route(s, "POST /rollouts", "Start a rollout", func(ctx context.Context, who model.Actor, in *struct {
		Waiting
		Body wire.NewRollout
	},
	) (*outcome[wire.Rollout], error) {
		return s.rolloutOutcome(ctx, who, in.Waiting)(s.Rollouts.Start(ctx, who, in.Body))
	}, s.lasting)
	s.onRollout("GET /rollouts/{id}", "Get a rollout", s.Rollouts.Get)
	s.onRollout("POST /rollouts/{id}/resume", "Resume a rollout", s.Rollouts.Resume)
	s.onRollout("POST /rollouts/{id}/cancel", "Cancel a rollout", s.Rollouts.Cancel)
}

func (s server) onRollout(pattern, summary string, use func(context.Context, model.Actor, string) (wire.Rollout, error)) {
	route(s, pattern, summary, func(ctx context.Context, who model.Actor, in *struct {
		IDRef
		Waiting
	},
	) (*outcome[wire.Rollout], error) {
		return s.rolloutOutcome(ctx, who, in.Waiting)(use(ctx, who, in.ID))
	}, s.lasting)
}

func (s server) rolloutOutcome(ctx context.Context, who model.Actor, waiting Waiting) func(wire.Rollout, error) (*outcome[wire.Rollout], error) {
	return func(rollout wire.Rollout, err error) (*outcome[wire.Rollout], error) {
		if err != nil {
			return nil, err
		}
		return await(ctx, waiting, rollout, func(ctx context.Context) iter.Seq2[wire.Rollout, error] {
			return s.Rollouts.Follow(ctx, who, rollout.ID)
		})
	}
}
