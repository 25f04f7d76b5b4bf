package knot

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// branch is a stretch of whole lines that knot includes only on a condition.
type branch struct {
	start, end int
	test       action
	negated    bool
}

// condition is what must hold for the text at offset to be included, counting branches that open after from.
func (j *jobEditor) condition(from, offset int) string {
	var tests []string
	for _, b := range slices.Backward(j.branches) {
		if from <= b.start && b.start < offset && offset < b.end {
			test := j.translate(b.test)
			switch {
			case b.negated:
				tests = append(tests, test.negation())
			case strings.Contains(test.hcl, "||"):
				tests = append(tests, "("+test.condition()+")")
			default:
				tests = append(tests, test.condition())
			}
		}
	}
	return strings.Join(tests, " && ")
}

// refuseBranchesIn reports a branch that cuts through an expression, where removing its markers would change the meaning.
func (j *jobEditor) refuseBranchesIn(r hcl.Range) {
	for _, b := range j.branches {
		if r.ContainsOffset(b.start) || r.ContainsOffset(b.end) {
			j.Fault(b.test.at(), "Put it around whole settings or blocks, or inside a string.", "an if inside a list or an expression cannot be converted")
		}
	}
}

func (j *jobEditor) conditionalBlock(b *hclsyntax.Block, parent *hclsyntax.Body, kind, test string) {
	start, open, end := b.TypeRange.Start.Byte, b.OpenBraceRange.Start.Byte, b.CloseBraceRange.End.Byte
	hasTwin := slices.ContainsFunc(parent.Blocks, func(other *hclsyntax.Block) bool { return other != b && other.Type == b.Type })
	switch {
	case test == "false":
		j.edits = append(j.edits, j.removal(start, end))
	case kind != "config":
		head := `dynamic "` + b.Type + `" {` + "\nfor_each = " + test + " ? [1] : []\n"
		if len(b.Labels) > 0 {
			j.edits = append(j.edits, edit{start, b.TypeRange.End.Byte, head + "labels = ["}, edit{open, open, "]\ncontent "})
		} else {
			j.edits = append(j.edits, edit{start, open, head + "content "})
		}
		j.edits = append(j.edits, edit{end, end, "\n}"})
	case len(b.Body.Blocks) == 0 && !hasTwin:
		// Nomad does not expand dynamic blocks in a driver's config, but takes a list for a block.
		j.edits = append(j.edits, edit{start, open, b.Type + " = " + test + " ? ["}, edit{end, end, "] : []"})
	default:
		j.Fault(j.origin(start), "Remove the if, then write "+b.Type+" = concat(…) after the import.", "an if around a repeated or nested block in a driver's config cannot be converted")
	}
}

// An if and its else often set the same name, which HCL refuses in one block.
// Until they are merged, each name in a branch carries a suffix.
const alternativeMarker = "__knot"

var alternativeSuffix = regexp.MustCompile(alternativeMarker + `\d+`)

func nameOf(attr *hclsyntax.Attribute) string {
	return alternativeSuffix.ReplaceAllString(attr.Name, "")
}

// choose gives an attribute the value of whichever of its alternatives applies.
func (j *jobEditor) choose(alternatives []*hclsyntax.Attribute, from int) {
	choice, isHeredoc := "null", false
	for _, attr := range slices.Backward(alternatives) {
		j.refuseBranchesIn(attr.SrcRange)
		value, test := j.file.Slice(attr.Expr.Range()), j.condition(from, attr.SrcRange.Start.Byte)
		if test == "" && len(alternatives) == 1 {
			return
		}
		if strings.HasPrefix(value, "<<") {
			value, isHeredoc = value+"\n", true
		}
		choice = cmp.Or(test, "true") + " ? " + value + " : " + choice
	}
	if isHeredoc {
		choice = "(" + choice + ")"
	}
	value := alternatives[0].Expr.Range()
	j.edits = append(j.edits, edit{value.Start.Byte, value.End.Byte, choice})
}
