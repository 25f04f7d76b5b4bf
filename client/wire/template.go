package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// Values holds a space's variables by name. They stay raw JSON so that large
// numbers and unnormalised text arrive exactly as they were sent.
type Values map[string]json.RawMessage

// SameValue reports whether two values are equal, however their JSON is spelt.
func SameValue(a, b json.RawMessage) bool {
	decode := func(raw json.RawMessage) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // a missing value stays nil
		return value
	}
	return bytes.Equal(a, b) || len(a) > 0 && len(b) > 0 && reflect.DeepEqual(decode(a), decode(b))
}

// VariableType is the shape of a variable's value.
type VariableType string

// The shapes that a form can ask for. Anything else is typed as HCL or JSON.
const (
	TypeString VariableType = "string"
	TypeNumber VariableType = "number"
	TypeBool   VariableType = "bool"
	TypeList   VariableType = "list"
	TypeOther  VariableType = "other"
)

// Variable is one field of a template's form.
type Variable struct {
	Name        string            `json:"name"`
	Label       string            `json:"label,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        VariableType      `json:"type" enum:"string,number,bool,list,other"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Required    bool              `json:"required"`
	Options     []json.RawMessage `json:"options,omitempty" doc:"The only values allowed; for a list, the only elements."`
	Min         *float64          `json:"min,omitempty" doc:"Lower bound of a number, or of the length of a string or list."`
	Max         *float64          `json:"max,omitempty" doc:"Upper bound of a number, or of the length of a string or list."`
	Multiline   bool              `json:"multiline,omitempty"`
	Immutable   bool              `json:"immutable,omitempty" doc:"Fixed once the space exists."`
}

// Preset is a named set of values for a template's variables.
type Preset struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Values      Values `json:"values"`
}

// RiskKind is a way in which a job can reach beyond its own space.
type RiskKind string

// The kinds of risk.
const (
	NoIsolation RiskKind = "no-isolation"
	Privileged  RiskKind = "privileged"
	HostNetwork RiskKind = "host-network"
	HostPath    RiskKind = "host-path"
)

// RiskKinds lists every kind of risk.
var RiskKinds = []RiskKind{NoIsolation, Privileged, HostNetwork, HostPath}

// Risk is something in a job that reaches beyond its own space.
type Risk struct {
	Kind   RiskKind `json:"kind" enum:"no-isolation,privileged,host-network,host-path"`
	Detail string   `json:"detail"`
}

// Template is what a space is made from, described by one of its versions.
type Template struct {
	ID            string               `json:"id"`
	Name          string               `json:"name"`
	Description   string               `json:"description"`
	Version       int                  `json:"version" doc:"The version that this reply describes."`
	Published     int                  `json:"published" doc:"The version that new spaces get; 0 while there are only drafts."`
	Deprecated    string               `json:"deprecated,omitempty" doc:"Why it takes no new spaces."`
	AdminOnly     bool                 `json:"admin_only" doc:"It has risks that no admin has accepted for members."`
	Risks         []Risk               `json:"risks"`
	AcceptedRisks []RiskKind           `json:"accepted_risks" doc:"The kinds of risk that members may run."`
	Variables     []Variable           `json:"variables"`
	Presets       []Preset             `json:"presets"`
	Secrets       map[string]SecretUse `json:"secrets" doc:"The secrets that it names or is granted, with the use granted: volumes, tasks, or empty for none."`
	Spaces        int                  `json:"spaces" doc:"How many of the spaces that the caller may see use it."`
	UpdatedAt     time.Time            `json:"updated_at"`
	OnlyFor       []string             `json:"only_for" doc:"The groups that see it. None means everyone."`
	Cold          []string             `json:"cold" doc:"Why its spaces cannot come from a warm pool. Empty if they can."`
	Fixed         []string             `json:"fixed" doc:"The variables in which a new space must equal a warm one to claim it."`
}

// Publication chooses the version that new spaces get.
type Publication struct {
	Version int `json:"version" minimum:"1" maximum:"2147483647"`
}

// Deprecation stops new spaces of a template.
type Deprecation struct {
	Message string `json:"message" minLength:"1" maxLength:"1000" doc:"Shown to those who try to use it."`
}

// Opening lets members use an admin-only template.
type Opening struct {
	Allow []RiskKind `json:"allow,omitempty" maxItems:"100" maxLength:"100" doc:"Kinds of risk to accept besides those of the published version, for variables to choose."`
}

// Grant lets a template use a secret.
type Grant struct {
	Use SecretUse `json:"use" enum:"volumes,tasks"`
}

// Diff compares two versions of a template.
type Diff struct {
	Diff string `json:"diff" doc:"In the unified format; empty if they are the same."`
}

// Preset returns the preset of that name, or an empty one.
func (t Template) Preset(name string) Preset {
	if at := slices.IndexFunc(t.Presets, func(p Preset) bool { return p.Name == name }); at >= 0 {
		return t.Presets[at]
	}
	return Preset{}
}
