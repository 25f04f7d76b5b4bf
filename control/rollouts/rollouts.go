// Package rollouts is a subject of control.
package rollouts

import (
	"context"

	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
)

// Service is its use cases.
type Service struct {
	DB     *model.DB
	Spaces *spaces.Service
	Hub    *live.Hub
}

// Run works until ctx ends.
func (s *Service) Run(context.Context) {}
