package wire

// ImagesState is how far a pull has come, on one node or on all.
type ImagesState string

// The states of a pull.
const (
	ImagesNotHeld  ImagesState = "not_held"
	ImagesPulling  ImagesState = "pulling"
	ImagesPulled   ImagesState = "pulled"
	ImagesFailed   ImagesState = "failed"
	ImagesRemoving ImagesState = "removing"
)

// Images is a template's container images, and which nodes hold them.
type Images struct {
	Template string      `json:"template"`
	Images   []string    `json:"images" doc:"Those of the published version, with its defaults, presets and options."`
	Skipped  []string    `json:"skipped" doc:"Those that depend on the user, the space or a required variable, as a sample space would name them. They cannot be pulled ahead."`
	State    ImagesState `json:"state" enum:"not_held,pulling,pulled,failed,removing"`
	Reason   string      `json:"reason,omitempty" doc:"What is wrong, beyond what the nodes say."`
	Nodes    []NodeImage `json:"nodes"`
}

// Settled reports whether no node is still at work.
func (i Images) Settled() bool { return i.State != ImagesPulling && i.State != ImagesRemoving }

// NodeImage is one image on one node.
type NodeImage struct {
	Node   string      `json:"node"`
	NodeID string      `json:"node_id"`
	Image  string      `json:"image"`
	State  ImagesState `json:"state" enum:"pulling,pulled,failed,removing"`
	Detail string      `json:"detail,omitempty" doc:"Nomad's latest word on a pull, or why it failed."`
}
