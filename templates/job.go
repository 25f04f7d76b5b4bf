package templates

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// outline is what can be told of an HCL job without evaluating it.
type outline struct {
	attributes   map[string]bool // every name that is set, env keys among them
	nomadSecrets map[string]bool // the names of Nomad's own secret blocks
	sources      []string        // of the groups' volumes
	sourcesKnown bool            // none of them is computed
}

// Locate finds a place in the job, such as ("group", "dev", "task", "dev",
// "driver"), or else the nearest block around it. The caller adds the severity,
// message and hint.
func (t *Template) Locate(path ...string) wire.Diagnostic { return t.locate(path...).Diagnostic() }

func (t *Template) locate(path ...string) source.Pos {
	if t.job.Block == nil {
		return findInJSON(t.job.file, path)
	}
	return t.job.find(path...)
}

// find follows a path of block types, their labels and a last attribute name as far as it goes.
func (b block) find(path ...string) source.Pos {
	if len(path) == 0 {
		return b.pos()
	}
	if attr := b.Body.Attributes[path[0]]; attr != nil {
		return b.file.Start(attr.NameRange)
	}
	for _, child := range b.Body.Blocks {
		if child.Type == path[0] && len(child.Labels) == 0 {
			return block{child, b.file}.find(path[1:]...)
		}
		if child.Type == path[0] && (len(path) == 1 || child.Labels[0] == path[1]) {
			return block{child, b.file}.find(path[min(2, len(path)):]...)
		}
	}
	for _, child := range b.Body.Blocks {
		if child.Type == "dynamic" && slices.Contains(child.Labels, path[0]) {
			return b.file.Start(child.TypeRange)
		}
	}
	return b.pos()
}

// findInJSON moves forward to each step of the path in turn: to a group's or task's name, or to a key.
func findInJSON(f *source.File, path []string) source.Pos {
	offset := 0
	for i := 0; i < len(path); i++ {
		pattern := `(?i)"` + regexp.QuoteMeta(strings.ReplaceAll(path[i], "_", "")) + `s?"\s*:`
		if (path[i] == "group" || path[i] == "task") && i+1 < len(path) {
			i++
			pattern = `"(?i:name)"\s*:\s*` + regexp.QuoteMeta(string(encode(path[i])))
		}
		wanted, err := regexp.Compile(pattern)
		if err != nil {
			break
		}
		from := min(offset+1, len(f.Text))
		if at := wanted.FindStringIndex(f.Text[from:]); at != nil {
			offset = from + at[0]
		}
	}
	return f.At(offset)
}

// checkJob reports what the job's text shows to be wrong, and fills in its outline.
func (l *loader) checkJob() {
	job := l.t.job
	l.t.openers = slices.Clone(nomadOpeners)
	l.outline = outline{attributes: map[string]bool{}, nomadSecrets: map[string]bool{}, sourcesKnown: job.Block != nil}
	if job.Block == nil {
		l.t.checkParsed(&l.Report, l.t.jobJSON)
		return
	}
	if kind, ok := literalAttribute(job.Body, "type"); ok {
		l.t.checkType(&l.Report, kind)
	}
	_ = hclsyntax.VisitAll(job.Block, func(node hclsyntax.Node) hcl.Diagnostics {
		switch n := node.(type) {
		case *hclsyntax.Attribute:
			l.outline.attributes[n.Name] = true
		case *hclsyntax.Block:
			l.outlineBlock(n)
		}
		return nil
	})
	if !slices.Contains(l.t.openers, "[[") {
		l.warnOfPlaceholders(job.file)
	}
}

func (l *loader) outlineBlock(b *hclsyntax.Block) {
	if delimiter, _ := literalAttribute(b.Body, "left_delimiter"); delimiter != "" && !slices.Contains(l.t.openers, delimiter) {
		l.t.openers = append(l.t.openers, delimiter)
	}
	switch {
	case b.Type == "secret" && len(b.Labels) == 1:
		l.outline.nomadSecrets[b.Labels[0]] = true
	case b.Type == "volume":
		name, known := literalAttribute(b.Body, "source")
		l.outline.sources = append(l.outline.sources, name)
		l.outline.sourcesKnown = l.outline.sourcesKnown && known
	case b.Type == "dynamic" && slices.Contains(b.Labels, "volume"):
		l.outline.sourcesKnown = false
	case b.Type == "volume_mount" && b.Body.Attributes["destination"] == nil:
		reportNoDestination(&l.Report, l.t.job.file.Start(b.TypeRange))
	}
}

// warnOfPlaceholders points at those that sit inside strings, where they parse.
func (l *loader) warnOfPlaceholders(f *source.File) {
	if at := packPlaceholder.FindStringIndex(f.Text); at != nil {
		l.Warn(f.At(at[0]), useVariables, "this looks like a nomad-pack placeholder, which stays as plain text")
	} else if at := levantPlaceholder.FindStringIndex(f.Text); at != nil {
		l.Warn(f.At(at[0]), useVariables, "this looks like a Levant placeholder, which stays as plain text")
	}
}

func reportNoDestination(r *source.Report, at source.Pos) {
	r.Fault(at, `Add destination = "/path/in/the/task".`, "this volume_mount has no destination")
}

func (t *Template) checkType(r *source.Report, kind string) {
	if kind != "" && kind != "service" {
		r.Fault(t.locate("type"), `A space runs on one node until it is stopped. Set type = "service".`, "this is a %s job, and a template must be a service job", kind)
	}
}

// checkParsed repeats on the evaluated job the checks that an expression can hide
// from Load. Nomad drops the connection over a mount with no destination.
func (t *Template) checkParsed(r *source.Report, jobJSON []byte) {
	var job struct {
		Type       string
		TaskGroups []struct {
			Name  string
			Tasks []struct {
				Name         string
				VolumeMounts []struct{ Destination string }
			}
		}
	}
	if err := json.Unmarshal(jobJSON, &job); err != nil {
		r.Fault(t.locate(), "", "this is not a job in Nomad's JSON form: %v", err)
		return
	}
	t.checkType(r, job.Type)
	for _, group := range job.TaskGroups {
		for _, task := range group.Tasks {
			for _, mount := range task.VolumeMounts {
				if mount.Destination == "" {
					reportNoDestination(r, t.locate("group", group.Name, "task", task.Name, "volume_mount"))
				}
			}
		}
	}
}

// LocateVariable is Locate for the declaration of one of Variables.
func (t *Template) LocateVariable(name string) wire.Diagnostic {
	return t.variables[name].at.Diagnostic()
}
