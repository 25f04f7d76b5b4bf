package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) doctorRoutes() {
	value(s, "GET /doctor", "Compare the database with Nomad", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.Checkup, error) {
		return s.Doctor.Examine(ctx, who)
	})
	action(s, "POST /doctor/{id}/fix", "Carry out a finding's action", func(ctx context.Context, who model.Actor, in *struct {
		IDRef
		Body *wire.Fix
	},
	) error {
		return s.Doctor.Fix(ctx, who, in.ID, optional(in.Body))
	})
}
