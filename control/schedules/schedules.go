// Package schedules is a subject of control.
package schedules

import (
	"context"

	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
)

// Service is its use cases.
type Service struct {
	DB     *model.DB
	Spaces *spaces.Service
	Agents *agents.Registry
	Hub    *live.Hub
}

// Run works until ctx ends.
func (s *Service) Run(context.Context) {}
