package wire

import (
	"fmt"
	"strings"
	"time"
)

// RolloutKind is what a rollout does to each space.
type RolloutKind string

// The kinds of rollout.
const (
	UpdateRollout  RolloutKind = "update"
	RestartRollout RolloutKind = "restart"
)

// NewRollout asks to update or restart the spaces that match everything given.
type NewRollout struct {
	Kind        RolloutKind `json:"kind" enum:"update,restart"`
	Template    string      `json:"template,omitempty" maxLength:"100"`
	Owner       string      `json:"owner,omitempty" maxLength:"100"`
	Outdated    bool        `json:"outdated,omitempty"`
	Spaces      []string    `json:"spaces,omitempty" maxItems:"10000" maxLength:"100" doc:"Each an ID, the name of one of the caller's spaces, or NAME@OWNER."`
	All         bool        `json:"all,omitempty" doc:"Required when nothing else narrows the choice."`
	AtOnce      int         `json:"at_once,omitempty" minimum:"0" maximum:"50" doc:"How many spaces are under way at a time: 1 to 50. Default: 3."`
	MaxFailures int         `json:"max_failures,omitempty" minimum:"0" maximum:"2147483647" doc:"It halts once more spaces than this have failed."`
	Expect      string      `json:"expect,omitempty" maxLength:"100" doc:"The digest of a preview. The rollout is refused if it would now do anything else."`
}

// RolloutPlan is what a rollout would do.
type RolloutPlan struct {
	Steps  []RolloutStep `json:"steps"`
	Counts RolloutCounts `json:"counts"`
	Digest string        `json:"digest"`
}

// RolloutState is how far a rollout has come.
type RolloutState string

// The states of a rollout.
const (
	RolloutRunning   RolloutState = "running"
	RolloutHalted    RolloutState = "halted"
	RolloutFinished  RolloutState = "finished"
	RolloutCancelled RolloutState = "cancelled"
)

// Rollout is an update or a restart of many spaces.
type Rollout struct {
	ID          string        `json:"id"`
	Kind        RolloutKind   `json:"kind" enum:"update,restart"`
	Selection   string        `json:"selection" doc:"Which spaces were asked for, in plain words."`
	Admin       string        `json:"admin" doc:"Who started it, or last resumed it."`
	AtOnce      int           `json:"at_once"`
	MaxFailures int           `json:"max_failures"`
	State       RolloutState  `json:"state" enum:"running,halted,finished,cancelled"`
	Reason      string        `json:"reason" doc:"Why it halted, or who cancelled it."`
	Counts      RolloutCounts `json:"counts"`
	Steps       []RolloutStep `json:"steps,omitempty" doc:"Left out of lists."`
	CreatedAt   time.Time     `json:"created_at"`
}

// Settled reports whether the rollout stays as it is until someone resumes or cancels it.
func (r Rollout) Settled() bool { return r.State != RolloutRunning && r.Counts.Working == 0 }

// StepState is how far a rollout has come with one space.
type StepState string

// The states of a step.
const (
	StepWaiting StepState = "waiting"
	StepWorking StepState = "working"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
	StepSkipped StepState = "skipped"
)

// RolloutStep is what a rollout does to one space.
type RolloutStep struct {
	SpaceID     string    `json:"space_id"`
	Space       string    `json:"space" doc:"NAME@OWNER"`
	FromVersion int       `json:"from_version"`
	ToVersion   int       `json:"to_version"`
	Detaches    []string  `json:"detaches" doc:"The volumes that the update detaches. They keep their data."`
	State       StepState `json:"state" enum:"waiting,working,done,failed,skipped"`
	Detail      string    `json:"detail"`
}

// Versions is "v2", or for an update "v1 to v2".
func (s RolloutStep) Versions() string {
	if s.FromVersion == s.ToVersion {
		return fmt.Sprintf("v%d", s.ToVersion)
	}
	return fmt.Sprintf("v%d to v%d", s.FromVersion, s.ToVersion)
}

// RolloutCounts counts steps by state.
type RolloutCounts struct {
	Total   int `json:"total"`
	Waiting int `json:"waiting"`
	Working int `json:"working"`
	Done    int `json:"done"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Add counts some more steps.
func (c *RolloutCounts) Add(state StepState, steps int) {
	c.Total += steps
	*map[StepState]*int{
		StepWaiting: &c.Waiting, StepWorking: &c.Working, StepDone: &c.Done, StepFailed: &c.Failed, StepSkipped: &c.Skipped,
	}[state] += steps
}

// String reads like "3 done, 1 failed, 6 waiting".
func (c RolloutCounts) String() string {
	var parts []string
	states := []StepState{StepDone, StepFailed, StepWorking, StepWaiting, StepSkipped}
	for i, steps := range []int{c.Done, c.Failed, c.Working, c.Waiting, c.Skipped} {
		if steps > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", steps, states[i]))
		}
	}
	return strings.Join(parts, ", ")
}
