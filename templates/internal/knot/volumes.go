package knot

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// In YAML an action is a plain word, which is valid in any scalar.
const wordMarker = "KNOTPLACEHOLDER%dX"

var (
	anyWord  = regexp.MustCompile(`KNOTPLACEHOLDER(\d+)X`)
	loneWord = regexp.MustCompile(`(?m)^[ \t]*(KNOTPLACEHOLDER\d+X)[ \t]*$`)
	// knot counts every unit in powers of 1024, where Nomad takes G for a billion.
	size = regexp.MustCompile(`(?i)^(.*[\dX])\s*([KMGTP])i?B?$`)
)

type volume struct {
	ID, Name, Type string
	Namespace      string
	PluginID       string `yaml:"plugin_id"`
	CapacityMin    string `yaml:"capacity_min"`
	CapacityMax    string `yaml:"capacity_max"`
	MountOptions   struct {
		FSType     string   `yaml:"fs_type"`
		MountFlags []string `yaml:"mount_flags"`
	} `yaml:"mount_options"`
	Capabilities []struct {
		AccessMode     string `yaml:"access_mode"`
		AttachmentMode string `yaml:"attachment_mode"`
	}
	Secrets, Parameters map[string]string
	Rest                map[string]yaml.Node `yaml:",inline"`
}

// volumeWriter converts one volumes list.
type volumeWriter struct {
	*converter
	*marked
	hcl strings.Builder
}

func (c *converter) volumes(e excerpt, labels map[string]bool) (blocks []string) {
	m, ok := c.mark(e, wordMarker)
	if !ok {
		return nil
	}
	for _, line := range loneWord.FindAllStringSubmatch(m.out.String(), -1) {
		if a, ok := m.actionOf(anyWord, line[1]); ok && a.keyword != "" {
			c.Fault(a.at(), "Remove the if: every space of a template has the same volumes.", "an if around lines of a volumes list cannot be converted")
			return nil
		}
	}
	var list struct{ Volumes, Paths []yaml.Node }
	if err := yaml.Unmarshal([]byte(m.out.String()), &list); err != nil {
		c.yamlFault(e, e.text, err)
		return nil
	}
	lineOf := func(node yaml.Node) source.Pos {
		return e.at((&source.File{Text: e.text}).LineColumn(node.Line, 1).Offset)
	}
	for _, path := range list.Paths {
		c.Warn(lineOf(path), `Use a volume with type = "host" and plugin_id = "mkdir".`, "knot's paths have no equivalent: this host directory will not be made")
	}
	for _, node := range list.Volumes {
		var v volume
		if err := node.Decode(&v); err != nil {
			c.yamlFault(e, e.text, err)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(v.Rest)) {
			c.Warn(lineOf(v.Rest[key]), "", "%q is not a field of a knot volume, and is left out", key)
		}
		w := &volumeWriter{converter: c, marked: m}
		w.volume(uniqueLabel(cmp.Or(v.Name, v.ID), labels), v)
		blocks = append(blocks, w.hcl.String())
	}
	return blocks
}

// uniqueLabel is the fixed part of a volume's name: knot-${{.space.id}}-home becomes home.
func uniqueLabel(name string, taken map[string]bool) string {
	fixed := notAlphanumeric.ReplaceAllString(strings.ToLower(anyWord.ReplaceAllString(name, "")), "-")
	base := cmp.Or(strings.Trim(strings.TrimPrefix(fixed, "knot-"), "-"), "data")
	label := base
	for n := len(taken) + 1; taken[label]; n++ {
		label = fmt.Sprint(base, "-", n)
	}
	taken[label] = true
	return label
}

func (w *volumeWriter) volume(label string, v volume) {
	fmt.Fprintf(&w.hcl, "volume %q {\n", label)
	if v.ID != v.Name {
		w.set("id", v.ID)
	}
	w.set("name", v.Name)
	w.set("type", cmp.Or(v.Type, "csi"))
	w.set("plugin_id", v.PluginID)
	w.set("capacity_min", binarySize(v.CapacityMin))
	w.set("capacity_max", binarySize(v.CapacityMax))
	for _, capability := range v.Capabilities {
		w.hcl.WriteString("\ncapability {\n")
		w.set("access_mode", capability.AccessMode)
		w.set("attachment_mode", capability.AttachmentMode)
		w.hcl.WriteString("}\n")
	}
	if options := v.MountOptions; options.FSType != "" || len(options.MountFlags) > 0 {
		w.hcl.WriteString("\nmount_options {\n")
		w.set("fs_type", options.FSType)
		var flags []string
		for _, flag := range options.MountFlags {
			flags = append(flags, w.quote(flag))
		}
		fmt.Fprintf(&w.hcl, "mount_flags = [%s]\n}\n", strings.Join(flags, ", "))
	}
	w.setMap("parameters", v.Parameters)
	w.setMap("secrets", v.Secrets)
	w.hcl.WriteString("}")
}

func binarySize(text string) string {
	if parts := size.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		return parts[1] + strings.ToUpper(parts[2]) + "iB"
	}
	return text
}

func (w *volumeWriter) set(name, value string) {
	if value != "" {
		fmt.Fprintf(&w.hcl, "%s = %s\n", name, w.quote(value))
	}
}

func (w *volumeWriter) setMap(name string, entries map[string]string) {
	if len(entries) == 0 {
		return
	}
	fmt.Fprintf(&w.hcl, "\n%s = {\n", name)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		spelt := source.Key(key)
		if anyWord.MatchString(key) {
			spelt = w.quote(key)
		}
		fmt.Fprintf(&w.hcl, "%s = %s\n", spelt, w.quote(entries[key]))
	}
	w.hcl.WriteString("}\n")
}

func (w *volumeWriter) quote(text string) string {
	return anyWord.ReplaceAllStringFunc(source.Quote(text), func(marker string) string {
		if a, ok := w.actionOf(anyWord, marker); ok {
			return w.inString(a)
		}
		return marker
	})
}
