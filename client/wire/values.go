package wire

import "time"

// Global is a value that templates read as global.NAME.
type Global struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Secret names a stored secret. Its value is never sent back.
type Secret struct {
	Name      string    `json:"name"`
	UpdatedAt time.Time `json:"updated_at"`
}

// SecretUse is what an admin lets a template do with a secret.
type SecretUse string

// The uses of a secret.
const (
	// ForVolumes reaches only the storage plugin.
	ForVolumes SecretUse = "volumes"
	// ForTasks also reaches the tasks that name it, whose users can read it.
	ForTasks SecretUse = "tasks"
)

// JobDefaults apply to every template's job, wherever the template is silent.
type JobDefaults struct {
	NodePool    string            `json:"node_pool,omitempty" maxLength:"128"`
	Datacenters []string          `json:"datacenters,omitempty" maxItems:"100" maxLength:"128"`
	Constraints []Constraint      `json:"constraints,omitempty" maxItems:"100" doc:"Added to the template's own."`
	Env         map[string]string `json:"env,omitempty" maxProperties:"200" maxLength:"32768"`
	Meta        map[string]string `json:"meta,omitempty" maxProperties:"200" maxLength:"32768"`
}

// Constraint limits the nodes that a job may run on, in Nomad's terms.
type Constraint struct {
	Attribute string `json:"attribute,omitempty" maxLength:"1000"`
	Operator  string `json:"operator,omitempty" maxLength:"100" doc:"Default: =."`
	Value     string `json:"value,omitempty" maxLength:"4096"`
}

// Value is the text of a global or a secret.
type Value struct {
	Value string `json:"value" maxLength:"32768"`
}
