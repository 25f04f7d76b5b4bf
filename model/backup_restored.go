package model

import (
	"errors"

	"github.com/yurt-spaces/yurt/client/wire"
)

// SecretKeyFingerprint tells the key that encrypts this installation's secrets from any other.
const SecretKeyFingerprint SettingName = "secret_key_fingerprint"

// HoldUnfinishedWork readies a restored database. What was under way at the backup has since
// finished or been called off, so doing it again could erase or restart what people now work in.
func (tx *Tx) HoldUnfinishedWork() error {
	for _, hold := range []func() error{tx.holdDeletions, tx.haltRollouts, tx.dropDrains, tx.keepThrowaways, tx.forgetUnclaimed} {
		if err := hold(); err != nil {
			return err
		}
	}
	return nil
}

// EndCredentials is for a restored database, which cannot know those that were revoked since. A provider
// would take a spent refresh token for a removal, so its users get their time to sign in afresh instead.
func (tx *Tx) EndCredentials() error {
	return errors.Join(tx.db.Exec("DELETE FROM tokens").Error, tx.db.Exec("UPDATE identities SET refresh_sealed = '', confirmed_at = ?", Now()).Error)
}

// holdDeletions asks again, since a space may have been abandoned, and its volumes given to another.
func (tx *Tx) holdDeletions() error {
	deleting, err := all[Space](tx.spaces().Where("wanted = ? AND owner_id IS NOT NULL", WantDeleted))
	if err != nil {
		return err
	}
	for _, space := range deleting {
		space.Want(WantStopped)
		space.Failure = "It was being deleted when the backup was made. Delete it again, unless another space now has its volumes"
		space.State, space.Reason = wire.Failed, space.Failure
		if err := errors.Join(tx.SaveSpace(&space), tx.Note(&space, wire.Notice, space.Failure)); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) haltRollouts() error {
	halt := map[string]any{"state": wire.RolloutHalted, "reason": "The database was restored from a backup"}
	if err := tx.db.Model(&Rollout{}).Where("state = ?", wire.RolloutRunning).Updates(halt).Error; err != nil {
		return err
	}
	return tx.db.Model(&RolloutStep{}).Where("state = ? AND NOT requested", wire.StepWorking).Update("state", wire.StepWaiting).Error
}

func (tx *Tx) dropDrains() error { return tx.db.Exec("DELETE FROM pending_drains").Error }

// keepThrowaways makes ordinary spaces of them, which they may have become since.
func (tx *Tx) keepThrowaways() error {
	if err := tx.db.Exec("UPDATE spaces SET description = 'Kept after a restore' WHERE description = ? AND wanted <> ?", ThrowawayDescription, WantDeleted).Error; err != nil {
		return err
	}
	return tx.db.Model(&Throwaway{}).Where("ending = ''").Updates(map[string]any{"ending": wire.RunAbandoned, "kept": true}).Error
}

// forgetUnclaimed lets go of warm spaces. Someone may have claimed one since, and its
// pool could discard it before its agent is back to say so.
func (tx *Tx) forgetUnclaimed() error {
	unclaimed, err := all[Space](tx.db.Where("owner_id IS NULL AND wanted <> ?", WantDeleted))
	for _, space := range unclaimed {
		if err := tx.Disown(space.ID); err != nil {
			return err
		}
	}
	return err
}
