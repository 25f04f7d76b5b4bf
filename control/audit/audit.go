// Package audit is a subject of control.
package audit

import (
	"context"

	"github.com/yurt-spaces/yurt/model"
)

// Service is its use cases.
type Service struct {
	DB *model.DB
}

// Run works until ctx ends.
func (s *Service) Run(context.Context) {}
