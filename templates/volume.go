package templates

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Volume is one volume spec, evaluated for a space.
type Volume struct {
	Name     string           `json:"name"`    // stable within the template
	Aliases  []string         `json:"aliases"` // the source values in the job that mean this volume
	Type     string           `json:"type"`    // csi or host
	PluginID string           `json:"plugin_id,omitempty"`
	Scope    wire.VolumeScope `json:"scope,omitempty"` // empty: one for each space

	// External is storage that exists already: shared, and never created or
	// deleted by Yurt. Aliases[0] is what Nomad knows it by.
	External   bool   `json:"external,omitempty"`
	ExternalID string `json:"external_id,omitempty"`
	HostPath   string `json:"host_path,omitempty"`

	CapacityMin  int64             `json:"capacity_min,omitempty"` // bytes
	CapacityMax  int64             `json:"capacity_max,omitempty"`
	Capabilities []Capability      `json:"capabilities,omitempty"`
	Parameters   map[string]string `json:"parameters,omitempty"`

	// For CSI volumes.
	MountOptions      *MountOptions       `json:"mount_options,omitempty"`
	Secrets           map[string]string   `json:"secrets,omitempty"`
	Context           map[string]string   `json:"context,omitempty"`
	RequiredTopology  []map[string]string `json:"required_topology,omitempty"` // the segments of each topology
	PreferredTopology []map[string]string `json:"preferred_topology,omitempty"`
	SnapshotID        string              `json:"snapshot_id,omitempty"`
	CloneID           string              `json:"clone_id,omitempty"`

	// For host volumes.
	NodePool    string       `json:"node_pool,omitempty"`
	NodeID      string       `json:"node_id,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
}

// Capability is one way in which a volume may be used.
type Capability struct {
	AccessMode     string `json:"access_mode"`
	AttachmentMode string `json:"attachment_mode"`
}

// MountOptions says how a CSI volume's file system is mounted.
type MountOptions struct {
	FSType     string   `json:"fs_type,omitempty"`
	MountFlags []string `json:"mount_flags,omitempty"`
}

// Constraint limits the nodes that a host volume may be placed on.
type Constraint struct {
	Attribute string `json:"attribute,omitempty"`
	Operator  string `json:"operator"`
	Value     string `json:"value,omitempty"`
}

var volumeKeys = []string{
	"id", "name", "namespace", "type", "plugin_id", "external_id", "host_path", "capacity", "capacity_min", "capacity_max",
	"capability", "parameters", "mount_options", "secrets", "context", "topology_request", "snapshot_id", "clone_id",
	"node_pool", "node_id", "constraint", "scope",
}

// fields is a block as both HCL1 and Nomad's driver config give it: a nested
// block is a list of maps.
type fields = map[string]any

// volumeFault is what is wrong with one top-level key of a spec.
type volumeFault struct{ key, hint, message string }

// volumeReader decodes a spec and keeps the first fault.
type volumeReader struct {
	hcl1  bool   // read it as Nomad's CLI does
	key   string // the top-level key being read
	fault *volumeFault
}

func (r *volumeReader) fail(hint, format string, args ...any) {
	if r.fault == nil {
		r.fault = &volumeFault{r.key, hint, fmt.Sprintf(format, args...)}
	}
}

// read decodes a spec. The label of a volume block is its name; a stand-alone spec has none.
func (r *volumeReader) read(label string, spec fields) Volume {
	at := func(key string) any { r.key = key; return spec[key] }
	v := Volume{
		Type: strings.ToLower(r.text(at("type"))), PluginID: r.text(at("plugin_id")), Scope: wire.VolumeScope(r.text(at("scope"))),
		ExternalID: r.text(at("external_id")), HostPath: r.text(at("host_path")),
		CapacityMin: r.size(at("capacity_min")), CapacityMax: r.size(at("capacity_max")),
		Capabilities: r.capabilities(at("capability")), MountOptions: r.mountOptions(at("mount_options")),
		Parameters: r.textMap(at("parameters")), Secrets: r.textMap(at("secrets")), Context: r.textMap(at("context")),
		RequiredTopology:  r.topologies(at("topology_request"), "required"),
		PreferredTopology: r.topologies(at("topology_request"), "preferred"),
		SnapshotID:        r.text(at("snapshot_id")), CloneID: r.text(at("clone_id")),
		NodePool: r.text(at("node_pool")), NodeID: r.text(at("node_id")), Constraints: r.constraints(at("constraint")),
	}
	v.External = v.ExternalID != "" || v.HostPath != ""
	v.name(label, r.text(at("id")), r.text(at("name")))
	switch {
	case v.Type != "csi" && v.Type != "host":
		r.key = "type"
		r.fail(`Set type = "csi" or type = "host".`, "a volume's type must be csi or host")
	case v.Scope != "" && v.Scope != wire.PerSpace && v.Scope != wire.PerUser:
		r.key = "scope"
		r.fail("For a volume that all spaces share, name one that an admin has added as the group volume's source.", "a volume's scope must be space or user")
	case v.Name == "":
		r.fail("Set id and name.", "this volume has no name")
	case v.Type == "csi" && v.PluginID == "":
		r.key = "plugin_id"
		r.fail("`nomad plugin status` lists the cluster's plugins.", "a CSI volume needs a plugin_id")
	case v.CapacityMax > 0 && v.CapacityMin > v.CapacityMax:
		r.key = "capacity_min"
		r.fail("", "capacity_min is above capacity_max")
	}
	return v
}

// name sets Name and Aliases. Jobs know a CSI volume by its ID and a host volume
// by its name, and with per_alloc they leave out the first instance's [0].
func (v *Volume) name(label, id, name string) {
	known := []string{id, name, label}
	if v.Type == "host" {
		known = []string{name, label, id}
	}
	for _, alias := range known {
		for _, spelt := range []string{alias, strings.TrimSuffix(alias, "[0]")} {
			if spelt != "" && !slices.Contains(v.Aliases, spelt) {
				v.Aliases = append(v.Aliases, spelt)
			}
		}
	}
	v.Name = cmp.Or(label, strings.TrimSuffix(cmp.Or(known...), "[0]"))
}

func (r *volumeReader) text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case bool:
		if r.hcl1 {
			return map[bool]string{true: "1", false: "0"}[v]
		}
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any, []fields, fields:
		r.fail("", "%s has a list or block where a single value belongs", r.key)
	}
	return fmt.Sprint(value)
}

func (r *volumeReader) size(value any) int64 {
	text := r.text(value)
	if text == "" {
		return 0
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		r.fail(`Write it like "20GiB" or "500MB".`, "%s is not a size: %q", r.key, text)
		return 0
	}
	return int64(size)
}

// blocks lists the occurrences of a block. With keys given, any other key is a fault.
func (r *volumeReader) blocks(value any, keys ...string) []fields {
	var all []fields
	switch v := value.(type) {
	case nil:
	case fields:
		all = []fields{v}
	case []fields:
		all = v
	case []any:
		for _, element := range v {
			all = append(all, r.blocks(element)...)
		}
	default:
		r.fail("", "%s has a single value where a block belongs", r.key)
	}
	for _, b := range all {
		for _, key := range sortedKeys(b) {
			if len(keys) > 0 && !slices.Contains(keys, key) {
				r.fail(suggest(key, keys), "%s has no field %q", r.key, key)
			}
		}
	}
	return all
}

func (r *volumeReader) textMap(value any) map[string]string {
	var merged map[string]string
	for _, b := range r.blocks(value) {
		for key, element := range b {
			if merged == nil {
				merged = map[string]string{}
			}
			merged[key] = r.text(element)
		}
	}
	return merged
}

func (r *volumeReader) capabilities(value any) (all []Capability) {
	for _, b := range r.blocks(value, "access_mode", "attachment_mode") {
		all = append(all, Capability{r.text(b["access_mode"]), r.text(b["attachment_mode"])})
	}
	return all
}

func (r *volumeReader) mountOptions(value any) *MountOptions {
	all := r.blocks(value, "fs_type", "mount_flags")
	if len(all) == 0 {
		return nil
	}
	options := &MountOptions{FSType: r.text(all[0]["fs_type"])}
	flags, isList := all[0]["mount_flags"].([]any)
	if !isList && all[0]["mount_flags"] != nil {
		r.fail(`Write it like ["noatime"].`, "mount_flags must be a list")
	}
	for _, flag := range flags {
		options.MountFlags = append(options.MountFlags, r.text(flag))
	}
	return options
}

func (r *volumeReader) topologies(value any, kind string) (all []map[string]string) {
	for _, request := range r.blocks(value, "required", "preferred") {
		for _, choice := range r.blocks(request[kind], "topology") {
			for _, topology := range r.blocks(choice["topology"], "segments") {
				all = append(all, r.textMap(topology["segments"]))
			}
		}
	}
	return all
}

// operatorKeys are the operators that a constraint may name as a key, in place of operator and value.
var operatorKeys = []string{"regexp", "version", "semver", "set_contains"}

func (r *volumeReader) constraints(value any) (all []Constraint) {
	for _, b := range r.blocks(value, append([]string{"attribute", "operator", "value"}, operatorKeys...)...) {
		c := Constraint{r.text(b["attribute"]), cmp.Or(r.text(b["operator"]), "="), r.text(b["value"])}
		for _, operator := range operatorKeys {
			if b[operator] != nil {
				c.Operator, c.Value = operator, r.text(b[operator])
			}
		}
		all = append(all, c)
	}
	return all
}
