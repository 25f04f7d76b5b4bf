package images

import (
	"context"
	"log/slog"

	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

type Service struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Renderer *render.Renderer
	Agents   *agents.Registry
	Spaces   *spaces.Service
	Hub      *live.Hub
	Log      *slog.Logger
}

func (s *Service) Run(context.Context) {}
