package templates

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// edit replaces a range of the author's text.
type edit struct {
	start, end int
	text       string
	readsFile  bool
}

// document is plain Nomad HCL, spliced together from the author's text, that
// remembers where each byte came from. Reprinting a syntax tree would lose that.
type document struct {
	text     strings.Builder
	segments []segment

	variables []string             // those it declares
	fragments []*fragment          // its own, then the locals that they need
	locals    map[string]*fragment // all of the template's
	uses      map[valueName][]seam // every value that can reach the output
	firstUse  map[valueName]source.Pos
	files     map[string]string
}

// valueName is a variable or a context value, such as var.memory or user.email.
type valueName struct{ root, name string }

// segment is a run of a document, from start to the next segment.
type segment struct {
	start     int
	origin    source.Pos
	copied    bool
	readsFile bool
	rule      *variable // set within that variable's validation block
}

func (d *document) add(s segment, text string) {
	s.start = d.text.Len()
	d.segments = append(d.segments, s)
	d.text.WriteString(text)
}

func (d *document) write(origin source.Pos, format string, args ...any) {
	d.add(segment{origin: origin}, fmt.Sprintf(format, args...))
}

func (d *document) copy(f *fragment) {
	next := f.span.Start.Byte
	for _, e := range f.edits {
		d.add(segment{origin: f.file.At(next), copied: true}, f.file.Text[next:e.start])
		d.add(segment{origin: f.file.At(e.start), readsFile: e.readsFile}, e.text)
		next = e.end
	}
	d.add(segment{origin: f.file.At(next), copied: true}, f.file.Text[next:f.span.End.Byte]+"\n")
}

// trace finds the segment at a line and column of the document, with its origin moved to that very place.
func (d *document) trace(line, column int) segment {
	offset := (&source.File{Text: d.text.String()}).LineColumn(line, column).Offset
	s := d.segments[sort.Search(len(d.segments), func(i int) bool { return d.segments[i].start > offset })-1]
	if s.copied {
		s.origin = s.origin.File.At(s.origin.Offset + offset - s.start)
	}
	return s
}

// compile builds the documents that each Render sends to Nomad.
func (l *loader) compile() {
	t := l.t
	for _, name := range sortedKeys(l.locals) {
		l.scan(l.locals[name])
	}
	var job, volumes []*fragment
	if t.job.Block != nil {
		job = append(job, &fragment{file: t.job.file, node: t.job.Block, span: t.job.Range()})
	}
	for _, b := range t.volumes {
		volumes = append(volumes, &fragment{file: b.file, node: b.Block, span: hcl.RangeBetween(b.OpenBraceRange, b.CloseBraceRange)})
	}
	for _, f := range slices.Concat(job, volumes) {
		l.scan(f)
	}
	if len(job) > 0 {
		t.jobDoc = l.newDocument(job, true)
		t.jobDoc.copy(job[0])
	} else if len(l.declared) > 0 {
		t.jobDoc = l.newDocument(nil, true)
		t.jobDoc.write(t.job.file.At(0), "job \"validation\" {}\n")
	}
	if len(job) > 0 && !l.Failed() && slices.ContainsFunc(l.declared, func(v *variable) bool { return len(v.rules) > 0 }) {
		t.sampleDoc = l.newDocument(job, false)
		t.sampleDoc.copy(job[0])
	}
	if len(volumes) > 0 {
		t.volumeDoc = l.newDocument(volumes, false)
		t.volumeDoc.wrapVolumes(volumes)
	}
	t.Globals, t.Secrets = t.namesUnder("global"), t.namesUnder("secret")
}

// wrapVolumes writes each volume as a task's driver config, the one place where
// Nomad evaluates free-form blocks and hands them back.
func (d *document) wrapVolumes(volumes []*fragment) {
	first := volumes[0].file.Start(volumes[0].span)
	d.write(first, "job \"volumes\" {\ngroup \"volumes\" {\n")
	for i, f := range volumes {
		d.write(f.file.Start(f.span), "task \"v%d\" {\nconfig ", i)
		d.copy(f)
		d.write(f.file.Start(f.span), "}\n")
	}
	d.write(first, "}\n}\n")
}

// newDocument starts a document with the declarations that fragments need. One
// that validates declares every variable, so that all rules apply.
func (l *loader) newDocument(fragments []*fragment, validates bool) *document {
	var direct []reference
	for _, f := range fragments {
		direct = append(direct, f.refs...)
	}
	refs, locals := reach(l.locals, direct)
	l.checkSecrets(refs)
	d := &document{
		fragments: slices.Concat(fragments, locals), locals: l.locals,
		uses: map[valueName][]seam{}, firstUse: map[valueName]source.Pos{}, files: map[string]string{},
	}
	d.recordUses(slices.Concat(refs, l.behindActions(refs)))
	for _, f := range d.fragments {
		maps.Copy(d.files, f.reads)
	}
	for _, name := range append(slices.Clone(contextRoots), "files") {
		d.write(source.Pos{}, "variable %q {}\n", reservedPrefix+name)
	}
	for _, v := range l.declared {
		if d.uses[valueName{"var", v.Name}] != nil || validates && len(v.rules) > 0 {
			d.declare(v, validates)
		}
	}
	// Nomad retries a local until those it needs are ready, so the needed ones go first.
	for _, local := range slices.Backward(locals) {
		d.write(local.file.Start(local.span), "locals {\n")
		d.copy(local)
		d.write(local.file.Start(local.span), "}\n")
	}
	return d
}

// behindActions lists the values that reach a template action by way of a local.
func (l *loader) behindActions(refs []reference) []reference {
	inAction := slices.DeleteFunc(slices.Clone(refs), func(ref reference) bool { return ref.root != "local" || !ref.seam.inAction })
	behind, _ := reach(l.locals, inAction)
	for i := range behind {
		behind[i].seam = seam{inAction: true}
	}
	return behind
}

func (d *document) recordUses(refs []reference) {
	type use struct {
		valueName
		seam
	}
	seen := map[use]bool{}
	for _, ref := range refs {
		name := valueName{ref.root, ref.name}
		if ref.root == "local" || seen[use{name, ref.seam}] {
			continue
		}
		if d.uses[name] == nil {
			d.firstUse[name] = ref.at
		}
		seen[use{name, ref.seam}] = true
		d.uses[name] = append(d.uses[name], ref.seam)
	}
}

// declare leaves out the default, since every value is sent.
func (d *document) declare(v *variable, withRules bool) {
	d.variables = append(d.variables, v.Name)
	d.write(v.at, "variable %q {\n", v.Name)
	if v.ctyType != cty.DynamicPseudoType { // Nomad does not know the keyword any
		d.write(v.at, "type = %s\n", typeexpr.TypeString(v.ctyType))
	}
	if withRules {
		for _, rule := range v.rules {
			d.add(segment{origin: rule.pos(), copied: true, rule: v}, rule.file.Slice(rule.Range())+"\n")
		}
	}
	d.write(v.at, "}\n")
}

func (t *Template) documents() []*document {
	return slices.DeleteFunc([]*document{t.jobDoc, t.volumeDoc}, func(d *document) bool { return d == nil })
}

func (t *Template) namesUnder(root string) []string {
	names := map[string]bool{}
	for _, d := range t.documents() {
		for value := range d.uses {
			if value.root == root {
				names[value.name] = true
			}
		}
	}
	return sortedKeys(names)
}

// variablesBehind names the variables that the attribute at a position depends on.
func (d *document) variablesBehind(at source.Pos) []string {
	var direct []reference
	for _, f := range d.fragments {
		for _, ref := range f.refs {
			if f.file == at.File && ref.attribute.ContainsOffset(at.Offset) {
				direct = append(direct, ref)
			}
		}
	}
	refs, _ := reach(d.locals, direct)
	names := map[string]bool{}
	for _, ref := range refs {
		if ref.root == "var" {
			names[ref.name] = true
		}
	}
	return sortedKeys(names)
}
