package templates

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/unicode/norm"
)

// nomadOpeners start an expansion when the node reads the parsed job again.
// The last two are escapes: a value that completes one would lose a character.
var nomadOpeners = []string{"${", "%{", "{{", "$${", "%%{"}

// seamWidth is how much of the neighbouring text is kept, in characters.
const seamWidth = 8

// seam describes what a value meets where it is used.
type seam struct {
	left, right         string // the author's text on either side
	openLeft, openRight bool   // that side meets something unknown until rendering
	inAction            bool   // it stands between {{ and }}
}

// place works out, from the expressions around a reference, how its value reaches the output.
func (s *scanner) place(ref *reference, expr hclsyntax.Node) {
	ref.verbatim = true
	isText := true
	child := expr
	for _, parent := range slices.Backward(s.stack) {
		switch p := parent.(type) {
		case *hclsyntax.Attribute:
			ref.attribute = p.SrcRange
			ref.verbatim = ref.verbatim && (s.isLocal || p.Name != "for_each" && p.Name != "labels")
			if s.isLocal || p.Name == "for_each" {
				ref.seam.open()
			}
			if !isText {
				ref.seam = seam{}
			}
			return
		case *hclsyntax.TemplateExpr:
			ref.seam.join(p.Parts, indexOf(p, child), s.t.openers)
		case *hclsyntax.ConditionalExpr:
			if child == hclsyntax.Node(p.Condition) {
				ref.verbatim, isText = false, false
			}
		case *hclsyntax.ObjectConsKeyExpr:
			ref.verbatim = false
		case *hclsyntax.TemplateWrapExpr, *hclsyntax.ParenthesesExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		default:
			ref.verbatim = false
			ref.seam.open()
		}
		child = parent
	}
}

// indexOf finds a part of a string by its offset, since a long heredoc has many.
func indexOf(template *hclsyntax.TemplateExpr, part hclsyntax.Node) int {
	i, _ := slices.BinarySearchFunc(template.Parts, part.Range().Start.Byte, func(p hclsyntax.Expression, offset int) int {
		return p.Range().Start.Byte - offset
	})
	if i < len(template.Parts) && hclsyntax.Node(template.Parts[i]) == part {
		return i
	}
	return slices.IndexFunc(template.Parts, func(p hclsyntax.Expression) bool { return hclsyntax.Node(p) == part })
}

// open marks the sides whose neighbours have not been found as unknown.
func (s *seam) open() {
	s.openLeft = s.openLeft || s.left == ""
	s.openRight = s.openRight || s.right == ""
}

// join records the neighbours of parts[i] on the sides that have none yet.
func (s *seam) join(parts []hclsyntax.Expression, i int, openers []string) {
	if s.left == "" && i > 0 {
		text, _ := literal(parts[i-1])
		runes := []rune(text)
		s.left, s.openLeft = string(runes[max(len(runes)-seamWidth, 0):]), s.openLeft || text == ""
	}
	if s.right == "" && i+1 < len(parts) {
		text, _ := literal(parts[i+1])
		runes := []rune(text)
		s.right, s.openRight = string(runes[:min(len(runes), seamWidth)]), s.openRight || text == ""
	}
	s.inAction = s.inAction || endsInAction(parts[:i], openers[len(nomadOpeners):])
}

// endsInAction reports whether parts leave a template block's action open.
func endsInAction(parts []hclsyntax.Expression, delimiters []string) bool {
	const lookBack = 32 // parts; an action is short
	for _, part := range slices.Backward(parts[max(len(parts)-lookBack, 0):]) {
		text, _ := literal(part)
		opened, closed := strings.LastIndex(text, "{{"), strings.LastIndex(text, "}}")
		for _, delimiter := range delimiters {
			opened = max(opened, strings.LastIndex(text, delimiter))
			closed = max(closed, strings.LastIndex(text, mirror(delimiter)))
		}
		if opened != closed {
			return opened > closed
		}
	}
	return false
}

// mirror is the usual right delimiter for a left one.
func mirror(left string) string {
	runes := []rune(strings.NewReplacer("[", "]", "(", ")", "{", "}", "<", ">").Replace(left))
	slices.Reverse(runes)
	return string(runes)
}

// refuse says why text would not arrive unchanged at this seam, or returns "".
func (s seam) refuse(text string, openers []string) string {
	for _, opener := range openers {
		if strings.Contains(text, opener) {
			return fmt.Sprintf("cannot contain %q, which Nomad would expand", opener)
		}
	}
	for _, opener := range openers {
		if s.completes(text, opener) {
			return fmt.Sprintf("could form %q with the text beside it in the job, which Nomad would expand", opener)
		}
	}
	switch {
	case !norm.NFC.IsNormalString(text):
		return "must be in Unicode's composed form (NFC), or Nomad would alter it"
	case !norm.NFC.IsNormalString(s.left + text + s.right),
		s.openLeft && text != "" && !norm.NFC.PropertiesString(text).BoundaryBefore():
		return "has a character that would combine with the text beside it in the job"
	case composesByMistake(s.left + text + s.right):
		return "has a combining mark that Nomad would merge with the character before it"
	case s.inAction && strings.ContainsAny(text, "\"`\\\n{}()[]|"):
		return "stands inside a template action in the job, so it cannot contain quotes, brackets, bars, backslashes or line breaks"
	}
	return ""
}

// composesByMistake reports whether Nomad would alter text that is in NFC form.
// Its normaliser looks a pair up by the low 16 bits of each character, so
// U+E0057 U+0300 comes back as if it were W U+0300. Real pairs lie in planes 0 and 1.
func composesByMistake(text string) bool {
	const plane = 0x10000
	var base rune
	for i, mark := range text {
		properties := norm.NFC.PropertiesString(text[i:])
		if !properties.BoundaryBefore() && max(base, mark) >= plane {
			for _, start := range []rune{0, plane} {
				if utf8.RuneCountInString(norm.NFC.String(string([]rune{start + base%plane, start + mark%plane}))) == 1 {
					return true
				}
			}
		}
		if properties.CCC() == 0 {
			base = mark
		}
	}
	return false
}

// completes reports whether opener could lie across an edge of text.
func (s seam) completes(text, opener string) bool {
	for cut := 1; cut < len(opener); cut++ {
		head, tail := opener[:cut], opener[cut:]
		switch {
		case strings.HasSuffix(s.left, head) && strings.HasPrefix(text+s.right, tail),
			strings.HasSuffix(s.left+text, head) && strings.HasPrefix(s.right, tail),
			s.openLeft && text != "" && strings.HasPrefix(text+s.right, tail),
			s.openRight && text != "" && strings.HasSuffix(s.left+text, head):
			return true
		}
	}
	return false
}
