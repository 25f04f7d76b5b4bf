package accounts

import (
	"errors"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const suspendedReason = "Stopped because its owner was suspended"

// Suspend ends a user's sign-ins, stops their spaces, and keeps their API tokens from
// working. Their data stays. The caller has checked that the change's actor may do it.
func Suspend(tx *model.Tx, user *model.User) error {
	user.Suspended = true
	if err := tx.SaveUser(user); err != nil {
		return err
	}
	spaces, err := tx.Spaces(model.SpaceFilter{OwnerID: user.ID})
	if err != nil {
		return err
	}
	for _, space := range spaces {
		if space.Wanted != model.WantRunning {
			continue
		}
		space.Want(model.WantStopped)
		space.StopReason = suspendedReason
		if err := errors.Join(tx.SaveSpace(&space), tx.Note(&space, wire.Notice, suspendedReason)); err != nil {
			return err
		}
	}
	return tx.RemoveSignIns(user.ID, "")
}

// Reinstate lets a suspended user sign in, and their API tokens and schedules work again.
func Reinstate(tx *model.Tx, user *model.User) error {
	if user.Suspended {
		if err := tx.RenewGrace(user.ID); err != nil {
			return err
		}
	}
	user.Suspended = false
	return tx.SaveUser(user)
}
