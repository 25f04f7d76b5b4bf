package wire

// Preferences is how a user likes their spaces. New shells in running spaces follow it at once.
type Preferences struct {
	Email    string            `json:"email,omitempty" maxLength:"254"`
	Timezone string            `json:"timezone,omitempty" maxLength:"500" doc:"Such as Europe/Berlin. Default: UTC."`
	Shell    string            `json:"shell,omitempty" maxLength:"500" doc:"A name or a path. A space that lacks it uses its own."`
	GitName  string            `json:"git_name,omitempty" maxLength:"500"`
	GitEmail string            `json:"git_email,omitempty" maxLength:"254"`
	Dotfiles string            `json:"dotfiles,omitempty" maxLength:"500" doc:"A git URL, cloned into each space at its start."`
	Env      map[string]string `json:"env,omitempty" maxProperties:"1000" maxLength:"65536"`
}

// Profile is a user's preferences and the public half of their SSH key for git.
type Profile struct {
	Preferences
	GitKey string `json:"git_key" doc:"Add it to a git host. Spaces can sign with it, but never hold its private half."`
}
