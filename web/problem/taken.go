package problem

import (
	"errors"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/spaces"
)

// AtName also shows a space's taken name as a fault of its name field. It stays a conflict.
func AtName(err error) error {
	if !errors.Is(err, spaces.ErrNameTaken) {
		return err
	}
	problem := From(err)
	problem.Fields = wire.FieldErrors{"name": spaces.ErrNameTaken.Error()}
	return problem
}
