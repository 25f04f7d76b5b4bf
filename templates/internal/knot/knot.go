// Package knot converts a knot template (a job and a volumes list, or an export
// file) into one readable Yurt file. What has no equivalent is reported at its
// line in the original.
package knot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

const leftDelimiter, rightDelimiter = "${{", "}}"

var (
	volumesKey = regexp.MustCompile(`(?m)^(?:volumes|paths):\s*(?:#.*\s*|\$\{\{.*\s*)*(?:- |\[\])`)
	foreignKey = regexp.MustCompile(`(?m)^(?:services|apiVersion|version|kind|image):`)
	exportKey  = regexp.MustCompile(`(?m)^job: +["'|>]|"job"\s*:\s*"`)
	jobBlock   = regexp.MustCompile(`\bjob\s+\\?"|\bplatform"?:`)
)

// HasPlaceholders reports whether text uses knot's delimiters.
func HasPlaceholders(text string) bool { return strings.Contains(text, leftDelimiter) }

// IsVolumes reports whether text is a knot volumes list.
func IsVolumes(text string) bool {
	return volumesKey.MatchString(text) && !foreignKey.MatchString(text)
}

// IsExport reports whether text is a knot export, in YAML or JSON.
func IsExport(text string) bool { return exportKey.MatchString(text) && jobBlock.MatchString(text) }

// converter gathers what the parts of one template need declared.
type converter struct {
	*source.Report
	variables map[string]string // description by name
}

// Convert turns a job and its volumes lists into Yurt HCL.
func Convert(job *source.File, volumes []*source.File, r *source.Report) string {
	c := &converter{r, map[string]string{}}
	var lists []excerpt
	for _, f := range volumes {
		lists = append(lists, excerpt{f.Text, f.At})
	}
	return c.assemble("", excerpt{job.Text, job.At}, lists)
}

// excerpt is a job or a volumes list, which may stand inside an export file.
type excerpt struct {
	text string
	at   func(offset int) source.Pos
}

// assemble puts the job first, so that its lines stay near where they were.
func (c *converter) assemble(settings string, job excerpt, lists []excerpt) string {
	parts := []string{c.job(job)}
	labels := map[string]bool{}
	for _, list := range lists {
		parts = append(parts, c.volumes(list, labels)...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		description := ""
		if c.variables[name] != "" {
			description = "description = " + source.Quote(c.variables[name]) + "\n"
		}
		parts = append(parts, fmt.Sprintf("variable %s {\n%stype = string\ndefault = \"\"\n}", source.Quote(name), description))
	}
	if settings != "" {
		parts = append(parts, "yurt {\n"+settings+"}")
	}
	if c.Failed() {
		return ""
	}
	return source.Format(strings.Join(parts, "\n\n") + "\n")
}

type export struct {
	Template     *export
	Description  string
	Platform     string
	Job, Volumes yaml.Node
	CustomFields []struct{ Name, Description string } `yaml:"custom_fields"`
	Ports        []yaml.Node
	Rest         map[string]yaml.Node `yaml:",inline"`
}

// unremarkable export keys identify the template or turn on what every space has here.
var unremarkable = []string{"name", "template_id", "id", "hash", "active", "usage", "deployed", "with_terminal", "with_ssh", "with_run_command"}

// ConvertExport turns an export file into Yurt HCL.
func ConvertExport(f *source.File, r *source.Report) string {
	c := &converter{r, map[string]string{}}
	e := &export{}
	if err := yaml.Unmarshal([]byte(yamlFromJSON(f.Text)), e); err != nil {
		c.yamlFault(excerpt{f.Text, f.At}, f.Text, err)
		return ""
	}
	e = cmp.Or(e.Template, e)
	if e.Platform != "" && e.Platform != "nomad" {
		c.Fault(f.At(strings.Index(f.Text, "platform")), "Rewrite it as a Nomad job.", "this knot template is for the %s platform, not Nomad", e.Platform)
		return ""
	}
	for _, field := range e.CustomFields {
		c.variables[field.Name] = field.Description
	}
	for _, key := range slices.Sorted(maps.Keys(e.Rest)) {
		if node := e.Rest[key]; !slices.Contains(unremarkable, key) && !isEmpty(&node) {
			c.Warn(f.LineColumn(node.Line, node.Column), "", "knot's %q setting is not part of a Yurt template, and is left out", key)
		}
	}
	settings := ""
	if e.Description != "" {
		settings = "description = " + source.Quote(e.Description) + "\n"
	}
	for _, port := range e.Ports {
		settings += c.app(f, port)
	}
	return c.assemble(settings, embedded(f, e.Job), []excerpt{embedded(f, e.Volumes)})
}

var jsonOnlyEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// yamlFromJSON respells the escapes that JSON has and the YAML library lacks, keeping every line.
func yamlFromJSON(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonOnlyEscape.ReplaceAllStringFunc(text, func(escape string) string {
		var plain string
		if (escape == `\/` || len(escape) > 2) && json.Unmarshal([]byte(`"`+escape+`"`), &plain) == nil {
			return plain
		}
		return escape
	})
}

func isEmpty(node *yaml.Node) bool {
	return len(node.Content) == 0 && slices.Contains([]string{"", "0", "false", "null", "disabled"}, node.Value)
}

// embedded places findings line by line in a YAML block scalar, and otherwise at the value's start.
func embedded(f *source.File, node yaml.Node) excerpt {
	return excerpt{node.Value, func(offset int) source.Pos {
		if node.Style != yaml.LiteralStyle {
			return f.LineColumn(node.Line, node.Column)
		}
		inner := (&source.File{Text: node.Value}).At(offset).Diagnostic()
		line := node.Line + inner.Line
		indent := len(f.LineColumn(line, 1).Diagnostic().Source) - len(inner.Source)
		return f.LineColumn(line, inner.Column+indent)
	}}
}

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

func (c *converter) app(f *source.File, node yaml.Node) string {
	var port struct {
		Name, Protocol string
		Port           int
	}
	if err := node.Decode(&port); err != nil || port.Protocol != "http" && port.Protocol != "" {
		c.Warn(f.LineColumn(node.Line, node.Column), "Reach it with `yurt forward`.", "port %q is not plain HTTP, so it does not become an app", port.Name)
		return ""
	}
	const longestName = 24
	name := strings.Trim(notAlphanumeric.ReplaceAllString(strings.ToLower(port.Name), "-"), "-")
	if name == "" || name[0] < 'a' || len(name) > longestName {
		name = fmt.Sprint("port-", port.Port)
	}
	return fmt.Sprintf("app %q {\nlabel = %s\nport = %d\n}\n", name, source.Quote(port.Name), port.Port)
}

var errorLine = regexp.MustCompile(`(?s)(?:line |^template: :)(\d+):(?:\d+:)? *(.*)`)

// placeError moves the line number in a library's error into a position.
func placeError(e excerpt, text string, err error) (source.Pos, string) {
	found := errorLine.FindStringSubmatch(err.Error())
	if found == nil {
		return e.at(0), err.Error()
	}
	line, _ := strconv.Atoi(found[1])
	return e.at((&source.File{Text: text}).LineColumn(line, 1).Offset), found[2]
}

func (c *converter) yamlFault(e excerpt, text string, err error) {
	at, message := placeError(e, text, err)
	c.Fault(at, "", "this knot YAML cannot be read: %s", message)
}
