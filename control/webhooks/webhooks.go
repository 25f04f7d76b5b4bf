// Package webhooks is a subject of control.
package webhooks

import (
	"context"

	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// Service is its use cases.
type Service struct {
	DB     *model.DB
	Hub    *live.Hub
	Values *values.Service
}

// Run works until ctx ends.
func (s *Service) Run(context.Context) {}
