package wire

import "time"

// State is where a space is in its life.
type State string

// The states of a space. Running means that it can be used.
const (
	Stopped  State = "stopped"
	Starting State = "starting"
	Running  State = "running"
	Stopping State = "stopping"
	Failed   State = "failed"
	Deleting State = "deleting"
)

// Settled reports whether a space stays in this state until something happens to it.
func (s State) Settled() bool { return s == Running || s == Stopped || s == Failed }

// AllWell is the reason of a running space that has nothing to report.
const AllWell = "Ready"

// StoppedBadly starts the reason of a space whose shutdown script failed.
const StoppedBadly = "Stopped, but "

// Space is one remote workspace.
type Space struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Owner       string        `json:"owner"`
	Template    string        `json:"template"`
	Version     int           `json:"version" doc:"The version of the template that the space is on."`
	Outdated    bool          `json:"outdated" doc:"New spaces of its template get another version."`
	CanRollBack bool          `json:"can_roll_back" doc:"It has been updated since it last started cleanly."`
	Description string        `json:"description"`
	Protected   bool          `json:"protected" doc:"It cannot be deleted."`
	State       State         `json:"state" enum:"stopped,starting,running,stopping,failed,deleting"`
	Reason      string        `json:"reason" doc:"Why it is in that state, in plain words. A failure's has several lines."`
	Variables   Values        `json:"variables"`
	Job         Job           `json:"job"`
	Node        string        `json:"node,omitempty" doc:"The Nomad node that it runs on, or last ran on."`
	NodePool    string        `json:"node_pool,omitempty" doc:"The pool of that node."`
	PinnedNode  string        `json:"pinned_node,omitempty" doc:"The only node that it may start on."`
	Volumes     []SpaceVolume `json:"volumes"`
	CreatedAt   time.Time     `json:"created_at"`
	UpdatedAt   time.Time     `json:"updated_at"`
	Schedule    Schedule      `json:"schedule"`
	Timing

	May SpaceRights `json:"-"`
}

// SpaceRights is what the dashboard offers the person who looks at a space.
type SpaceRights struct{ Manage, Dispose, Enter, Invite bool }

// Settled reports whether the space stays as it is until something happens to it.
func (s Space) Settled() bool { return s.State.Settled() }

// Job names a space's job in Nomad.
type Job struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
}

// SpaceVolume is a volume that a space uses.
type SpaceVolume struct {
	Name   string      `json:"name"`
	ID     string      `json:"id" doc:"Its ID in Nomad. A host volume has none before the first start."`
	Type   string      `json:"type" enum:"csi,host"`
	Volume string      `json:"volume" doc:"Its ID in Yurt."`
	Scope  VolumeScope `json:"scope" enum:"space,user,shared" doc:"Only those of scope space are erased with the space."`
}

// SpaceQuery selects a page of spaces, ordered by name.
type SpaceQuery struct {
	All      bool   `query:"all" doc:"Every space that the caller may see, rather than those that are the caller's own or shared with them."`
	Owner    string `query:"owner" maxLength:"254"`
	Template string `query:"template" maxLength:"100"`
	Node     string `query:"node" maxLength:"255" doc:"The name of the node that they run on, or last ran on."`
	Pool     string `query:"pool" maxLength:"128" doc:"The node pool that they run in, or last ran in."`
	State    State  `query:"state" enum:"stopped,starting,running,stopping,failed,deleting"`
	Outdated bool   `query:"outdated"`
	Unused   bool   `query:"unused" doc:"Only those that nobody has used for the period that admins set."`
	Search   string `query:"search" maxLength:"100" doc:"Words, each of them part of the name of the space, its owner or its template."`
	Limit    int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor   string `query:"cursor" maxLength:"500" doc:"The next of the previous page."`
}

// EventKind says what sort of thing happened to a space.
type EventKind string

// The kinds of event. A change of state has the new State as its kind.
const (
	Requested EventKind = "requested"
	Notice    EventKind = "notice"
)

// Event is one line of a space's timeline.
type Event struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Kind    EventKind `json:"kind" doc:"requested, notice, or the state that the space was then in."`
	Message string    `json:"message"`
}

// LogQuery selects a task's log.
type LogQuery struct {
	Task   string `query:"task" maxLength:"255" doc:"Default: the task where people work."`
	Follow bool   `query:"follow" doc:"Keep sending until the task ends."`
	Failed bool   `query:"failed" doc:"The log kept from the last run that failed."`
}

// Exec asks a space to run a command.
type Exec struct {
	Command []string `json:"command" minItems:"1" maxItems:"4096" maxLength:"131072" doc:"The program and its arguments. No shell reads them."`
	Stdin   string   `json:"stdin,omitempty" maxLength:"1048576" anyText:"true"`
}

// ExecResult is what a command did.
type ExecResult struct {
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	// JSON text cannot hold other bytes than UTF-8's.
	StdoutBase64 []byte `json:"stdout_base64,omitempty" doc:"The exact bytes, if they are not UTF-8."`
	StderrBase64 []byte `json:"stderr_base64,omitempty" doc:"The exact bytes, if they are not UTF-8."`
	Truncated    bool   `json:"truncated,omitempty" doc:"A stream passed 16 MiB, and the rest was dropped. The CLI has no such limit."`
}

// HostKey is the SSH host key of one space. It never changes.
type HostKey struct {
	PublicKey string `json:"public_key" doc:"As in a known_hosts file."`
}

// ListEventType says what a ListEvent tells.
type ListEventType string

// The types of ListEvent.
const (
	ListSnapshot ListEventType = "snapshot" // the whole list, in place of what was known
	ListChanged  ListEventType = "changed"  // spaces that are new in it, or differ
	ListRemoved  ListEventType = "removed"  // spaces that have left it
)

// ListEvent is news of a list of spaces.
type ListEvent struct {
	Type   ListEventType `json:"type"`
	Spaces []Space       `json:"spaces" doc:"Those that were removed are as they were last sent."`
}
