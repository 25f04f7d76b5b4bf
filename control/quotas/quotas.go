// Package quotas is a subject of control.
package quotas

import (
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// Service is its use cases.
type Service struct {
	DB       *model.DB
	Renderer *render.Renderer
}
