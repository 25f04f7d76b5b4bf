package templates

import (
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// fileWrappers holds, for each function that reads a file, the call that goes
// around a look-up in the template's files to give the same answer.
var fileWrappers = map[string]string{"file": "", "filebase64": "base64encode", "fileexists": "can"}

const (
	filesVariable = reservedPrefix + "files"
	filesHint     = "file() reads only the template's own text files. Import the folder that holds this one, and name it by a relative path."
)

func readsFile(call *hclsyntax.FunctionCallExpr) bool {
	_, reads := fileWrappers[call.Name]
	return reads && len(call.Args) == 1 && !call.ExpandFinal
}

// pathPattern is what is known of a path before any value is.
type pathPattern struct {
	prefix, suffix string
	exact          bool // prefix is the whole path
}

func patternOf(expr hclsyntax.Expression) pathPattern {
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok && call.Name == "abspath" && len(call.Args) == 1 {
		return patternOf(call.Args[0])
	}
	if text, ok := literal(expr); ok {
		return pathPattern{prefix: strings.TrimPrefix(text, "./"), exact: true}
	}
	var pattern pathPattern
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && len(template.Parts) > 0 {
		pattern.prefix, _ = literal(template.Parts[0])
		pattern.prefix = strings.TrimPrefix(pattern.prefix, "./")
		pattern.suffix, _ = literal(template.Parts[len(template.Parts)-1])
	}
	return pattern
}

// matches maps each path that fits, as an expression in the file named from
// would spell it, to the file's name. Paths count from that file's folder first,
// then from the template's root.
func (p pathPattern) matches(files Files, from string) map[string]string {
	found := map[string]string{}
	for _, dir := range []string{".", path.Dir(from)} {
		if p.exact {
			name := path.Join(dir, p.prefix)
			if _, exists := files[name]; exists && !path.IsAbs(p.prefix) {
				found[p.prefix] = name
			}
			continue
		}
		for name := range files {
			spelt := strings.TrimPrefix(name, dir+"/")
			if strings.HasPrefix(spelt, p.prefix) && strings.HasSuffix(spelt, p.suffix) {
				found[spelt] = name
			}
		}
	}
	return found
}

// literal is the text of a string that holds no interpolation.
func literal(expr hcl.Expression) (string, bool) {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.String {
			return e.Val.AsString(), true
		}
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			piece, ok := literal(part)
			if !ok {
				return "", false
			}
			text.WriteString(piece)
		}
		return text.String(), true
	}
	return "", false
}

// literalAttribute is the text of an attribute that is set to a plain string.
func literalAttribute(body *hclsyntax.Body, name string) (string, bool) {
	if attr := body.Attributes[name]; attr != nil {
		return literal(attr.Expr)
	}
	return "", false
}

// rewriteCall turns a call that would read the disk into a look-up in a variable.
func (s *scanner) rewriteCall(call *hclsyntax.FunctionCallExpr) {
	at := s.file.Start(call.NameRange)
	parent, _ := s.stack[len(s.stack)-1].(*hclsyntax.FunctionCallExpr)
	switch {
	case call.Name == "abspath" && parent != nil && readsFile(parent):
		s.edits = append(s.edits, edit{start: at.Offset, end: call.NameRange.End.Byte})
	case call.Name == "abspath" || call.Name == "pathexpand" || call.Name == "fileset":
		s.Fault(at, filesHint, "%s() looks at a machine's disk, outside the template", call.Name)
	case readsFile(call):
		pattern := patternOf(call.Args[0])
		found := pattern.matches(s.files, s.file.Name)
		if len(found) == 0 && call.Name != "fileexists" && !s.insideTry() {
			s.Fault(at, filesHint, "the template has no file %s", s.file.Slice(call.Args[0].Range()))
		}
		for spelt, name := range found {
			s.reads[spelt] = s.files[name]
		}
		s.edits = append(s.edits,
			edit{at.Offset, call.OpenParenRange.End.Byte, fileWrappers[call.Name] + "(var." + filesVariable + "[trimprefix(", true},
			edit{call.Args[0].Range().End.Byte, call.CloseParenRange.End.Byte, `, "./")])`, true})
	}
}

// insideTry reports whether the author has provided for the current expression's failure.
func (s *scanner) insideTry() bool {
	for _, node := range s.stack {
		switch n := node.(type) {
		case *hclsyntax.ConditionalExpr:
			return true
		case *hclsyntax.FunctionCallExpr:
			if n.Name == "try" || n.Name == "can" {
				return true
			}
		}
	}
	return false
}
