// Package teams is a subject of control.
package teams

import (
	"github.com/yurt-spaces/yurt/model"
)

// Service is its use cases.
type Service struct {
	DB *model.DB
}
