// Package templates is the template language: files in, a Nomad job, volume
// specs and a form's variables out. docs/templates.md is its reference.
//
// It does no I/O. Nomad evaluates the HCL, through a Parser that the caller
// passes in, so a job means here exactly what it means there. Naming the job
// and its volumes, adding the agent and judging risks are the caller's work.
//
// Values travel as typed variables, never as spliced text: one arrives byte for
// byte or is refused by its field.
package templates

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// Files holds a template's texts by slash-separated relative path. It is what
// a version stores and an export writes.
type Files map[string]string

// Template is a loaded template. It never changes, so it is safe for concurrent use.
type Template struct {
	Description string
	Task        string // where people work; empty means the first main task
	Variables   []wire.Variable
	Presets     []wire.Preset
	Schedule    timetable.Policy
	Secrets     []string // the names used as secret.NAME, sorted
	Globals     []string // the names used as global.NAME, sorted
	Cold        []string // why no space can start before its owner and name are known
	Fixed       []string // the variables that the job, a volume or the prepare script reads

	settings  Settings
	variables map[string]*variable
	job       block
	jobJSON   []byte    // set in place of job.Block when the job came as API JSON
	jobDoc    *document // nil when Nomad has nothing to evaluate
	sampleDoc *document // jobDoc without validation rules; nil if there are none
	volumes   []block
	volumeDoc *document // nil without volume blocks
	specs     []Volume  // stand-alone specs, which hold no expressions
	openers   []string  // what starts an expansion on the node
}

// block is an HCL block and the file that it stands in.
type block struct {
	*hclsyntax.Block
	file *source.File
}

func (b block) pos() source.Pos { return b.file.Start(b.TypeRange) }

// loader holds what is needed only while a Template is put together.
type loader struct {
	source.Report
	t        *Template
	files    Files
	declared []*variable // in the order written
	locals   map[string]*fragment
	yurt     block
	outline  outline
	specName string // of a stand-alone spec, which then needs none of its own
}

// Load reads files that came from Import. The Template is nil when a finding is a fault.
func Load(files Files) (*Template, wire.Diagnostics) { return load(files, "") }

func load(files Files, specName string) (*Template, wire.Diagnostics) {
	l := &loader{t: &Template{variables: map[string]*variable{}}, files: files, locals: map[string]*fragment{}, specName: specName}
	found := classify(files, &l.Report)
	steps := []func(){
		func() { l.readBlocks(found) },
		func() { l.readDefaults(found.others) },
		l.readSettings,
		l.checkJob,
		l.compile,
		func() { l.readSpecs(found.specs) },
		l.describeVariables,
		l.judgeWarmth,
	}
	for _, step := range steps {
		if !l.Failed() {
			step()
		}
	}
	if l.Failed() {
		return nil, l.Diagnostics
	}
	return l.t, l.Diagnostics
}

var topLevelBlocks = []string{"job", "variable", "variables", "locals", "volume", "yurt"}

func (l *loader) readBlocks(found contents) {
	l.t.job.file, l.t.jobJSON = found.job.File, found.job.json
	for _, f := range found.code {
		for _, attr := range source.Attributes(f.body) {
			l.Fault(f.Start(attr.NameRange), "A default goes in its variable block or in a .vars file.", "%q cannot be set outside a block", attr.Name)
		}
		for _, b := range f.body.Blocks {
			l.readBlock(block{b, f.File})
		}
	}
}

func (l *loader) readBlock(b block) {
	labelled := b.Type == "job" || b.Type == "variable" || b.Type == "volume"
	switch {
	case !slices.Contains(topLevelBlocks, b.Type):
		l.Fault(b.pos(), suggest(b.Type, topLevelBlocks), "a %q block cannot stand at the top level", b.Type)
	case labelled && len(b.Labels) != 1:
		l.Fault(b.pos(), "Write "+b.Type+` "NAME" {.`, "a %s block needs one name", b.Type)
	case !labelled && len(b.Labels) != 0:
		l.Fault(b.pos(), "Write "+b.Type+" {.", "a %s block takes no name", b.Type)
	case b.Type == "job" && l.t.job.Block != nil:
		reportSecondJob(&l.Report, b.pos(), l.t.job.pos())
	case b.Type == "job":
		l.t.job = b
	case b.Type == "yurt" && l.yurt.Block != nil:
		l.Fault(b.pos(), "Merge the two.", "there is already a yurt block at %s", l.yurt.pos().Diagnostic().Position())
	case b.Type == "yurt":
		l.yurt = b
	case b.Type == "volume":
		l.t.volumes = append(l.t.volumes, b)
	case b.Type == "variable":
		l.readVariable(b)
	case b.Type == "locals":
		l.readLocals(b)
	case b.Type == "variables":
		l.readShortVariables(b)
	}
}

func (l *loader) readLocals(b block) {
	for _, nested := range b.Body.Blocks {
		l.Fault(b.file.Start(nested.TypeRange), "Write "+nested.Type+" = { … }.", "locals cannot hold a block")
	}
	for _, attr := range source.Attributes(b.Body) {
		if l.locals[attr.Name] != nil {
			l.Fault(b.file.Start(attr.NameRange), "", "local.%s is defined twice", attr.Name)
		}
		l.locals[attr.Name] = &fragment{file: b.file, node: attr, span: attr.SrcRange, isLocal: true}
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
