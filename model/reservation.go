package model

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// reservation is what a space's job takes of its owner's quota. It is held from the
// request to start until Nomad runs nothing of the job, so starting and stopping count.
type reservation struct {
	SpaceID             string `gorm:"primaryKey"`
	NextCPU, NextMemory int    // of the latest render
	Held                bool
	HeldCPU, HeldMemory int
}

// reservationOf returns an empty one for a space that has yet to be rendered.
func (q Queries) reservationOf(space *Space) (reservation, error) {
	found := reservation{SpaceID: space.ID}
	err := q.db.Where("space_id = ?", space.ID).Find(&found).Error
	return found, err
}

func (r reservation) amounts() wire.Amounts {
	if !r.Held {
		return wire.Amounts{}
	}
	return wire.Amounts{Running: 1, CPU: r.HeldCPU, Memory: r.HeldMemory}
}

// Reserved reports whether a space counts as running.
func (q Queries) Reserved(space *Space) (bool, error) {
	found, err := q.reservationOf(space)
	return found.Held, err
}

// AdmitSpace refuses a space that its owner has no room for. Call it before the space is stored as theirs.
func (tx *Tx) AdmitSpace(space *Space) error {
	found, err := tx.reservationOf(space)
	if err != nil {
		return err
	}
	more := found.amounts()
	more.Spaces = 1
	return tx.admit(space.OwnerID, more)
}

// Reserve takes quota for a start, going by the space's latest render.
func (tx *Tx) Reserve(space *Space) error { return tx.reserve(space, func(*reservation) {}) }

// ReserveFor is Reserve with the cost of a new render. An earlier run may still be ending, so the greater cost counts.
func (tx *Tx) ReserveFor(space *Space, cost wire.Amounts) error {
	return tx.reserve(space, func(r *reservation) { r.NextCPU, r.NextMemory = cost.CPU, cost.Memory })
}

// ReserveOnly is ReserveFor once no earlier run is left.
func (tx *Tx) ReserveOnly(space *Space, cost wire.Amounts) error {
	return tx.reserve(space, func(r *reservation) { *r = reservation{SpaceID: space.ID, NextCPU: cost.CPU, NextMemory: cost.Memory} })
}

// Release gives back the quota of a space whose job has ended.
func (tx *Tx) Release(space *Space) error {
	return tx.reserve(space, func(r *reservation) { r.Held, r.HeldCPU, r.HeldMemory = false, 0, 0 })
}

// reserve edits a space's reservation, and has it cover the next run if the space is meant to run.
func (tx *Tx) reserve(space *Space, edit func(*reservation)) error {
	before, err := tx.reservationOf(space)
	if err != nil {
		return err
	}
	after := before
	if edit(&after); space.Wanted == WantRunning {
		if err := tx.refuseSuspended(space); err != nil {
			return err
		}
		after.Held, after.HeldCPU, after.HeldMemory = true, max(after.HeldCPU, after.NextCPU), max(after.HeldMemory, after.NextMemory)
	}
	if after == before {
		return nil
	}
	had, has := before.amounts(), after.amounts()
	if err := tx.admit(space.OwnerID, wire.Amounts{Running: has.Running - had.Running, CPU: has.CPU - had.CPU, Memory: has.Memory - had.Memory}); err != nil {
		return err
	}
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&after).Error
}

// refuseSuspended reads the owner afresh, since the space may have been read before the transaction.
func (tx *Tx) refuseSuspended(space *Space) error {
	if space.OwnerID == nil {
		return nil
	}
	owner, err := tx.User(*space.OwnerID)
	if err == nil && owner.Suspended {
		return Errorf(ErrForbidden, "%s is suspended, so their spaces cannot start", owner.Username)
	}
	return err
}

// CountAsRunning is Reserve for a space that runs already, so no quota can refuse it.
func (tx *Tx) CountAsRunning(space *Space) error {
	return tx.db.Model(&reservation{}).Where("space_id = ?", space.ID).
		Updates(map[string]any{"held": true, "held_cpu": gorm.Expr("next_cpu"), "held_memory": gorm.Expr("next_memory")}).Error
}
