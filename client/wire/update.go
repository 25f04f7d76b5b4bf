package wire

import "encoding/json"

// Update asks to move a space to another version, other values or other volumes.
type Update struct {
	Version     int                     `json:"version,omitempty" minimum:"0" maximum:"2147483647" doc:"Default: the published version. Another is for admins."`
	KeepVersion bool                    `json:"keep_version,omitempty" doc:"Stay on the version that the space is on."`
	Rollback    bool                    `json:"rollback,omitempty" doc:"Return to the version and values with which the space last ran."`
	Variables   Values                  `json:"variables,omitempty" maxProperties:"1000" doc:"Only those to change. Every other value stays."`
	Volumes     map[string]VolumeChoice `json:"volumes,omitempty" maxProperties:"50" doc:"By name in the template. What they replace is detached and kept."`
	Previewed   string                  `json:"previewed,omitempty" maxLength:"64" doc:"The digest of a preview. The update is refused if it would now do anything else."`
}

// Plan is what an update changes.
type Plan struct {
	FromVersion int              `json:"from_version"`
	ToVersion   int              `json:"to_version"`
	Changes     bool             `json:"changes" doc:"False if the update would change nothing."`
	Restarts    bool             `json:"restarts" doc:"The space is stopped, then started again."`
	Variables   []VariableChange `json:"variables"`
	Volumes     []VolumeFate     `json:"volumes"`
	Digest      string           `json:"digest" doc:"Send it as previewed, to get exactly this plan."`
	JobDiff     string           `json:"job_diff" doc:"In the unified format."`
	ScriptsDiff string           `json:"scripts_diff" doc:"Of the scripts and apps, in the unified format."`
}

// VariableChange is a variable that is new (no From), dropped (no To) or set to another value.
type VariableChange struct {
	Name string          `json:"name"`
	From json.RawMessage `json:"from,omitempty"`
	To   json.RawMessage `json:"to,omitempty"`
}

// Fate is what an update does to one volume. None erases data.
type Fate string

// The fates of a volume.
const (
	Kept     Fate = "kept"
	Created  Fate = "created"
	Grown    Fate = "grown"
	Attached Fate = "attached"
	Restored Fate = "restored"
	Adopted  Fate = "adopted"
	Detached Fate = "detached"
)

// VolumeFate says what an update does to one volume.
type VolumeFate struct {
	Name   string `json:"name"`
	Fate   Fate   `json:"fate" enum:"kept,created,grown,attached,restored,adopted,detached"`
	Detail string `json:"detail" doc:"The same in plain words."`
}

// SpaceEdit changes what is said about a space. Fields that are left out stay.
type SpaceEdit struct {
	Name        *string `json:"name,omitempty" maxLength:"40"`
	Description *string `json:"description,omitempty" maxLength:"1000"`
	Protected   *bool   `json:"protected,omitempty" doc:"A protected space cannot be deleted."`
}

// Transfer gives a stopped space and its own volumes to another user.
type Transfer struct {
	Owner string `json:"owner" maxLength:"254"`
}
