// Package doctor is a subject of control.
package doctor

import (
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Service is its use cases.
type Service struct {
	DB     *model.DB
	Nomad  *nomad.Client
	Agents *agents.Registry
}
