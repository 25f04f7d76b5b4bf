package wire

// Checkup is what a comparison of the database with Nomad found.
type Checkup struct {
	Findings  []Finding `json:"findings"`
	Unchecked []string  `json:"unchecked" doc:"What could not be looked at, and why."`
}

// FindingKind is a sort of trouble.
type FindingKind string

// The kinds of finding.
const (
	NomadUnreachable FindingKind = "nomad-unreachable"
	MissingRights    FindingKind = "missing-rights"
	AgentURL         FindingKind = "agent-url"
	SilentNode       FindingKind = "silent-node"
	StuckDeletion    FindingKind = "stuck-deletion"
	StaleClaim       FindingKind = "stale-claim"
	MissingVolume    FindingKind = "missing-volume"
	OrphanedJob      FindingKind = "orphaned-job"
	OrphanedVolume   FindingKind = "orphaned-volume"
)

// Finding is one thing that is wrong.
type Finding struct {
	ID     string      `json:"id" doc:"The same for as long as the trouble lasts."`
	Kind   FindingKind `json:"kind" enum:"nomad-unreachable,missing-rights,agent-url,silent-node,stuck-deletion,stale-claim,missing-volume,orphaned-job,orphaned-volume"`
	Title  string      `json:"title"`
	Detail string      `json:"detail"`
	Remedy string      `json:"remedy"`
	Action *Action     `json:"action,omitempty" doc:"What Yurt can do about it, on request."`
}

// Action is what Yurt offers to do about a finding.
type Action struct {
	Label       string `json:"label"`
	Consequence string `json:"consequence" doc:"To be shown before asking for it."`
	NeedsOwner  bool   `json:"needs_owner,omitempty"`
}

// Fix asks for a finding's action.
type Fix struct {
	Owner string `json:"owner,omitempty" maxLength:"254" doc:"Who gets an orphaned volume."`
	Name  string `json:"name,omitempty" maxLength:"100" doc:"What an orphaned volume is called. Default: recovered."`
}
