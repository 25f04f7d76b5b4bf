package model

import (
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Rollout is an update or a restart of many spaces.
type Rollout struct {
	ID          string
	Kind        wire.RolloutKind
	Selection   string // in plain words
	AtOnce      int
	MaxFailures int
	Forgiven    int // the failures that it had when it was last resumed
	State       wire.RolloutState
	Reason      string
	// The admin in whose name it acts.
	AdminID, AdminName string
	CreatedAt          time.Time
}

// RolloutStep is what a rollout does to one space.
type RolloutStep struct {
	RolloutID              string `gorm:"primaryKey"`
	SpaceID                string `gorm:"primaryKey"`
	SpaceName              string // NAME@OWNER
	FromVersion, ToVersion int
	Detaches               []string `gorm:"serializer:json"`
	State                  wire.StepState
	Requested              bool // the space has been asked, and only its outcome is awaited
	Detail                 string
}

// Rollout finds a rollout by ID.
func (q Queries) Rollout(id string) (*Rollout, error) {
	return one[Rollout](q.db.Where("id = ?", id), "rollout", id)
}

// Rollouts lists the latest rollouts, newest first.
func (q Queries) Rollouts(limit int) ([]Rollout, error) {
	return all[Rollout](q.db.Order("created_at DESC").Limit(limit))
}

// BusyRollouts lists the IDs of the rollouts that run, or still have a space under way.
func (q Queries) BusyRollouts() (ids []string, err error) {
	underWay := q.db.Model(&RolloutStep{}).Select("rollout_id").Where("state = ?", wire.StepWorking)
	err = q.db.Model(&Rollout{}).Where("state = ? OR id IN (?)", wire.RolloutRunning, underWay).Pluck("id", &ids).Error
	return ids, err
}

// RolloutSteps lists a rollout's steps in their order.
func (q Queries) RolloutSteps(id string) ([]RolloutStep, error) {
	return all[RolloutStep](q.db.Where("rollout_id = ?", id).Order("space_name"))
}

// RolloutStepsIn lists the first of a rollout's steps that are in one state.
func (q Queries) RolloutStepsIn(id string, state wire.StepState, limit int) ([]RolloutStep, error) {
	return all[RolloutStep](q.db.Where("rollout_id = ? AND state = ?", id, state).Order("space_name").Limit(limit))
}

// RolloutCounts counts a rollout's steps by state.
func (q Queries) RolloutCounts(id string) (counts wire.RolloutCounts, err error) {
	type count struct {
		State wire.StepState
		Steps int
	}
	rows, err := all[count](q.db.Model(&RolloutStep{}).Select("state, count(*) AS steps").Where("rollout_id = ?", id).Group("state"))
	for _, row := range rows {
		counts.Add(row.State, row.Steps)
	}
	return counts, err
}

var openStates = []wire.StepState{wire.StepWaiting, wire.StepWorking}

func (q Queries) cancelledRollouts() *gorm.DB {
	return q.db.Model(&Rollout{}).Select("id").Where("state = ?", wire.RolloutCancelled)
}

// OpenRolloutSteps lists the steps that are not finished, of any rollout that is not cancelled.
func (q Queries) OpenRolloutSteps() ([]RolloutStep, error) {
	return all[RolloutStep](q.db.Where("state IN ? AND rollout_id NOT IN (?)", openStates, q.cancelledRollouts()))
}

// takeOverSteps ends a cancelled rollout's wait for the spaces that a new one is to work on.
func (tx *Tx) takeOverSteps(rollout *Rollout, steps []RolloutStep) error {
	awaited, err := all[RolloutStep](tx.db.Where("state IN ? AND rollout_id IN (?)", openStates, tx.cancelledRollouts()))
	for _, old := range awaited {
		if slices.ContainsFunc(steps, func(step RolloutStep) bool { return step.SpaceID == old.SpaceID && step.State == wire.StepWaiting }) {
			old.State, old.Detail = wire.StepFailed, "It had not started when rollout "+rollout.ID+" took it over"
			err = errors.Join(err, tx.SaveRolloutStep(&old))
		}
	}
	return err
}

// AddRollout stores a new rollout with its steps.
func (tx *Tx) AddRollout(rollout *Rollout, steps []RolloutStep) error {
	tx.announce(Changed{Subject: RolloutChanged, ID: rollout.ID})
	if err := errors.Join(tx.db.Create(rollout).Error, tx.takeOverSteps(rollout, steps)); err != nil {
		return err
	}
	for i := range steps {
		steps[i].RolloutID = rollout.ID
	}
	const rowsPerStatement = 100
	return conflict(tx.db.CreateInBatches(steps, rowsPerStatement).Error, "another rollout took up some of these spaces just now")
}

// SaveRollout stores changes to a rollout that was read in the same change.
func (tx *Tx) SaveRollout(rollout *Rollout) error {
	tx.announce(Changed{Subject: RolloutChanged, ID: rollout.ID})
	return tx.db.Select("*").Updates(rollout).Error
}

// SaveRolloutStep stores changes to a step, unless it has ended meanwhile.
func (tx *Tx) SaveRolloutStep(step *RolloutStep) error {
	tx.announce(Changed{Subject: RolloutChanged, ID: step.RolloutID})
	return tx.db.Select("*").Where("state IN ?", openStates).Updates(step).Error
}

// SkipWaitingSteps ends the steps of a rollout that have not begun.
func (tx *Tx) SkipWaitingSteps(id, why string) error {
	return tx.db.Model(&RolloutStep{}).Where("rollout_id = ? AND state = ?", id, wire.StepWaiting).
		Updates(RolloutStep{State: wire.StepSkipped, Detail: why}).Error
}
