package wire

import "time"

// VolumeScope says whom a volume serves.
type VolumeScope string

// The scopes of a volume.
const (
	PerSpace VolumeScope = "space"  // one space; erased with it
	PerUser  VolumeScope = "user"   // all of one person's spaces
	Shared   VolumeScope = "shared" // any space whose template names it
)

// StorageState is where a volume or a snapshot is in its life.
type StorageState string

// The states of volumes and snapshots.
const (
	Planned       StorageState = "planned" // it is created at its space's first start
	Creating      StorageState = "creating"
	Ready         StorageState = "ready"
	Growing       StorageState = "growing"
	Erasing       StorageState = "erasing"
	StorageFailed StorageState = "failed"
)

// Settled reports whether nothing is under way.
func (s StorageState) Settled() bool { return s == Planned || s == Ready || s == StorageFailed }

// Volume is storage that outlives a run of a space.
type Volume struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	Scope      VolumeScope  `json:"scope" enum:"space,user,shared"`
	Owner      string       `json:"owner,omitempty"`
	Type       string       `json:"type" enum:"csi,host"`
	Plugin     string       `json:"plugin"`
	Namespace  string       `json:"namespace"`
	NomadID    string       `json:"nomad_id,omitempty"`
	Size       int64        `json:"size" doc:"In bytes; 0 if none was set."`
	State      StorageState `json:"state" enum:"planned,creating,ready,growing,erasing"`
	Reason     string       `json:"reason,omitempty" doc:"What it waits for, or why the last change to it failed."`
	Spaces     []string     `json:"spaces" doc:"The spaces that use it and that the caller may see, as NAME@OWNER."`
	Detached   bool         `json:"detached" doc:"Its space let go of it, or a restore replaced it, and it is kept."`
	SpaceID    string       `json:"space_id,omitempty" doc:"The space whose own it is, or last was."`
	LastSpace  string       `json:"last_space,omitempty" doc:"The space that it was detached from."`
	Registered bool         `json:"registered" doc:"It existed before Yurt knew of it. Deleting it only makes Yurt forget it."`
	Snapshots  []Snapshot   `json:"snapshots" doc:"Newest first."`
	CreatedAt  time.Time    `json:"created_at"`
	OnlyFor    []string     `json:"only_for" doc:"The groups that see it. None means everyone."`
}

// Settled reports whether nothing is under way on the volume or its snapshots.
func (v Volume) Settled() bool {
	for _, snapshot := range v.Snapshots {
		if !snapshot.State.Settled() {
			return false
		}
	}
	return v.State.Settled()
}

// Snapshot is a copy of a volume at one time.
type Snapshot struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Size      int64        `json:"size"`
	State     StorageState `json:"state" enum:"creating,ready,erasing,failed"`
	Reason    string       `json:"reason,omitempty"`
	CreatedAt time.Time    `json:"created_at"`
}

// Abilities says why a volume's plugin cannot do something. Where it can, the text is empty.
type Abilities struct {
	NoGrowth    string `json:"no_growth"`
	NoSnapshots string `json:"no_snapshots"`
}

// NewVolume asks for a shared volume: from a spec, or for one that Nomad has already.
type NewVolume struct {
	Name      string `json:"name" maxLength:"64" doc:"What templates give as a volume's source."`
	Spec      string `json:"spec,omitempty" maxLength:"262144" doc:"A Nomad volume spec, or a volume block, which may use globals and secrets."`
	Existing  string `json:"existing,omitempty" maxLength:"200" doc:"In place of spec: the ID of a CSI volume, or the name of a host volume."`
	Namespace string `json:"namespace,omitempty" maxLength:"128"`
}

// Growth asks for a bigger volume.
type Growth struct {
	Size string `json:"size" maxLength:"40" doc:"Such as 50GiB."`
}

// NewSnapshot asks for a snapshot.
type NewSnapshot struct {
	Name string `json:"name,omitempty" maxLength:"64" doc:"Default: the time."`
}

// Restoration asks for a per-user or shared volume to be as it was.
type Restoration struct {
	Snapshot string `json:"snapshot,omitempty" maxLength:"100" doc:"The ID of one of its snapshots. Without one, the volume itself, which a restore replaced, is put back."`
}

// VolumeChoice fills one of a template's volumes with existing data. Give one field.
type VolumeChoice struct {
	Volume   string `json:"volume,omitempty" maxLength:"200" doc:"A detached volume."`
	Snapshot string `json:"snapshot,omitempty" maxLength:"100" doc:"The ID of a snapshot to make a new volume from."`
	Adopt    string `json:"adopt,omitempty" maxLength:"200" doc:"For admins: a volume in Nomad that becomes the space's own, without a copy."`
}
