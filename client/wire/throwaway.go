package wire

import "time"

// NewThrowaway asks for a space that lasts for one command.
type NewThrowaway struct {
	Template      string `json:"template" maxLength:"100"`
	Preset        string `json:"preset,omitempty" maxLength:"255" doc:"A preset of the template, whose values the variables override."`
	Variables     Values `json:"variables,omitempty" maxProperties:"1000"`
	Timeout       string `json:"timeout,omitempty" maxLength:"50" doc:"Such as 90s or 2h, counted from this request. Default: 24h. At most 168h."`
	KeepOnFailure bool   `json:"keep_on_failure,omitempty" doc:"If the start or the command fails, or time runs out, leave it as an ordinary space."`
}

// Ending is why a throwaway ended.
type Ending string

// The endings.
const (
	RunSucceeded Ending = "succeeded"
	RunFailed    Ending = "failed"
	RunTimedOut  Ending = "timed_out"
	RunAbandoned Ending = "abandoned" // its client gave up, or went away
)

// Throwaway is a space that the server deletes once it has ended.
type Throwaway struct {
	ID       string    `json:"id"`
	Space    *Space    `json:"space,omitempty" doc:"Absent once it is gone."`
	Deadline time.Time `json:"deadline"`
	Ending   Ending    `json:"ending,omitempty" enum:"succeeded,failed,timed_out,abandoned" doc:"Absent until it ends."`
	Kept     bool      `json:"kept" doc:"It has ended, and its space stays as an ordinary one."`
}

// ThrowawayEnd is how a client says that its command went.
type ThrowawayEnd struct {
	Ending Ending `json:"ending" enum:"succeeded,failed,abandoned"`
}

// Run asks for one command in a throwaway space.
type Run struct {
	NewThrowaway
	Exec
}

// RunResult is what a command in a throwaway space did.
type RunResult struct {
	ExecResult
	TimedOut bool   `json:"timed_out,omitempty" doc:"The timeout ended it. The exit code is then 124, and the output is what had come by then."`
	Kept     string `json:"kept,omitempty" doc:"The name of the space, if it was kept."`
}

// TimedOutCode is the exit code of a run whose time ran out, as with timeout(1).
const TimedOutCode = 124
