package templates

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// reservedPrefix starts the names of the variables that carry Yurt's own values to Nomad.
const reservedPrefix = "yurt_"

// contextFields lists the fixed fields of each context root.
var contextFields = map[string][]string{
	"space":  {"id", "name", "template"},
	"user":   {"id", "username", "email", "timezone"},
	"server": {"url"},
}

var (
	contextRoots = []string{"space", "user", "server", "global", "secret"}
	knownRoots   = append([]string{"var", "local"}, contextRoots...)
	runtimeRoots = []string{"attr", "meta", "node", "env", "device", "driver"}
)

// fragment is a part of a file that Nomad evaluates: the job, a volume block or one local.
type fragment struct {
	file    *source.File
	node    hclsyntax.Node
	span    hcl.Range
	isLocal bool

	refs  []reference
	edits []edit
	reads map[string]string // the files it may read, by path as it spells them
}

// reference is one use of a variable, a local or a context value.
type reference struct {
	root, name string
	at         source.Pos
	attribute  hcl.Range // the attribute that it stands in
	seam       seam
	verbatim   bool // it reaches that attribute's value unchanged
}

func (r reference) String() string { return r.root + "." + r.name }

// scanner finds a fragment's references and the edits that make it plain Nomad HCL.
type scanner struct {
	*loader
	*fragment
	stack []hclsyntax.Node
}

func (l *loader) scan(f *fragment) {
	f.reads = map[string]string{}
	_ = hclsyntax.Walk(f.node, &scanner{loader: l, fragment: f})
	slices.SortStableFunc(f.refs, func(a, b reference) int { return a.at.Offset - b.at.Offset })
	slices.SortStableFunc(f.edits, func(a, b edit) int { return a.start - b.start })
}

// Enter implements hclsyntax.Walker.
func (s *scanner) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch n := node.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		if !s.isIterator(n.Traversal.RootName()) {
			s.note(n)
		}
	case *hclsyntax.FunctionCallExpr:
		s.rewriteCall(n)
	}
	s.stack = append(s.stack, node)
	return nil
}

// Exit implements hclsyntax.Walker.
func (s *scanner) Exit(hclsyntax.Node) hcl.Diagnostics {
	s.stack = s.stack[:len(s.stack)-1]
	return nil
}

// isIterator reports whether a for expression or a dynamic block has taken the name here.
func (s *scanner) isIterator(root string) bool {
	for i, node := range s.stack {
		switch n := node.(type) {
		case hclsyntax.ChildScope:
			if _, taken := n.LocalNames[root]; taken {
				return true
			}
		case *hclsyntax.Block:
			forEach := n.Body.Attributes["for_each"]
			if iteratorOf(n) == root && (forEach == nil || !slices.Contains(s.stack[i:], hclsyntax.Node(forEach))) {
				return true
			}
		}
	}
	return false
}

func iteratorOf(b *hclsyntax.Block) string {
	if b.Type != "dynamic" || len(b.Labels) != 1 {
		return ""
	}
	if attr := b.Body.Attributes["iterator"]; attr != nil {
		return hcl.ExprAsKeyword(attr.Expr)
	}
	return b.Labels[0]
}

// fieldOf is the name after a traversal's root, or "".
func fieldOf(traversal hcl.Traversal) string {
	if len(traversal) > 1 {
		switch step := traversal[1].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

func (s *scanner) note(expr *hclsyntax.ScopeTraversalExpr) {
	ref := reference{root: expr.Traversal.RootName(), name: fieldOf(expr.Traversal), at: s.file.Start(expr.SrcRange)}
	switch {
	case ref.root == "secret" && s.outline.nomadSecrets[ref.name]:
		return
	case !slices.Contains(knownRoots, ref.root):
		s.noteUnknown(ref, s.file.Slice(expr.SrcRange))
		return
	case slices.Contains(contextRoots, ref.root):
		s.edits = append(s.edits, edit{start: ref.at.Offset, end: ref.at.Offset, text: "var." + reservedPrefix})
	}
	s.place(&ref, expr)
	switch {
	case ref.name == "" && (ref.root == "global" || ref.root == "secret"):
		s.Fault(ref.at, "Write "+ref.root+".NAME.", "%s needs a fixed name", ref.root)
	case ref.name == "":
		ref.seam, ref.verbatim = seam{openLeft: true, openRight: true}, false
		for _, ref.name = range s.fieldsOf(ref.root) {
			s.refs = append(s.refs, ref)
		}
	case s.exists(ref):
		s.refs = append(s.refs, ref)
	case !s.Failed() || len(s.Diagnostics) < manyFaults:
		s.Fault(ref.at, suggest(ref.name, s.fieldsOf(ref.root)), "%s is not defined", ref)
	}
}

// manyFaults is where the search for near names stops being worth its time.
const manyFaults = 20

func (l *loader) exists(ref reference) bool {
	switch ref.root {
	case "var":
		return l.t.variables[ref.name] != nil
	case "local":
		return l.locals[ref.name] != nil
	case "global", "secret":
		return true
	}
	return slices.Contains(contextFields[ref.root], ref.name)
}

func (l *loader) fieldsOf(root string) []string {
	switch root {
	case "var":
		return sortedKeys(l.t.variables)
	case "local":
		return sortedKeys(l.locals)
	}
	return contextFields[root]
}

// noteUnknown judges a name that Nomad would pass on as the text ${name}.
func (s *scanner) noteUnknown(ref reference, text string) {
	if slices.Contains(runtimeRoots, ref.root) || ref.root != strings.ToLower(ref.root) || s.outline.attributes[ref.root] {
		return
	}
	meant := reference{root: nearest(ref.root, knownRoots), name: ref.name}
	switch {
	case ref.name != "" && s.exists(meant):
		s.Fault(ref.at, "Did you mean "+meant.String()+"?", "%s is not defined", text)
	case s.t.variables[ref.root] != nil:
		s.Warn(ref.at, "Did you mean var."+ref.root+"?", "%s is not defined, so it stays as the text ${%s}", text, text)
	default:
		s.Warn(ref.at, "If it is a Terraform placeholder, declare a variable block and write var.NAME.", "%s is not defined, so it stays as the text ${%s}", text, text)
	}
}

// reach lists the references of roots and of every local that they depend on, and those locals.
func reach(locals map[string]*fragment, roots []reference) (refs []reference, used []*fragment) {
	refs = slices.Clone(roots)
	seen := map[string]bool{}
	for i := 0; i < len(refs); i++ {
		if ref := refs[i]; ref.root == "local" && !seen[ref.name] {
			seen[ref.name] = true
			used = append(used, locals[ref.name])
			refs = append(refs, locals[ref.name].refs...)
		}
	}
	return refs, used
}

// checkSecrets refuses any computing with a secret. Nomad sees only a marker
// in its place, so the result would be that of the marker.
func (l *loader) checkSecrets(refs []reference) {
	users := map[string][]string{}
	for name, local := range l.locals {
		for _, ref := range local.refs {
			users[ref.String()] = append(users[ref.String()], "local."+name)
		}
	}
	var queue []string
	for _, ref := range refs {
		if ref.root == "secret" {
			queue = append(queue, ref.String())
		}
	}
	holdsSecret := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !holdsSecret[name] {
			holdsSecret[name] = true
			queue = append(queue, users[name]...)
		}
	}
	for _, ref := range refs {
		if holdsSecret[ref.String()] && !ref.verbatim {
			l.Fault(ref.at, `Use it as a whole value or inside a string, as in "Bearer ${secret.NAME}". Store it in the form that the task needs.`,
				"%s holds a secret, so it cannot pass through a function, a comparison or a loop", ref)
		}
	}
}
