package wire

// NewSpace asks for a space.
type NewSpace struct {
	Name      string                  `json:"name" maxLength:"40" doc:"Up to 40 letters, digits and hyphens. Capitals are lowered."`
	Owner     string                  `json:"owner,omitempty" maxLength:"254" doc:"Whose it is, if not the caller's. That takes the right to create spaces for others."`
	Template  string                  `json:"template,omitempty" maxLength:"100" doc:"Required, except with fork."`
	Version   int                     `json:"version,omitempty" minimum:"0" maximum:"2147483647" doc:"For admins: a draft or older version, in place of the published one."`
	Preset    string                  `json:"preset,omitempty" maxLength:"255" doc:"A preset of the template, whose values the variables override."`
	Variables Values                  `json:"variables,omitempty" maxProperties:"1000"`
	Volumes   map[string]VolumeChoice `json:"volumes,omitempty" maxProperties:"50" doc:"Existing data for the template's volumes, by name."`
	Fork      string                  `json:"fork,omitempty" maxLength:"100" doc:"The ID of a snapshot. The space gets a copy of it, and by default the template and values of the space that it was taken of."`
	Start     *bool                   `json:"start,omitempty" doc:"True unless given."`

	IdempotencyKey string `json:"idempotency_key,omitempty" maxLength:"255" doc:"The same as the Idempotency-Key header, which wins."`
}
