package knot

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// In a job an action is first a comment, which is valid anywhere and is plain
// text inside a string. One that stands for a whole value then becomes a name.
const (
	commentMarker = "/*@knot%d@*/"
	nameMarker    = "knot_placeholder_"
)

var (
	anyMarker   = regexp.MustCompile(`/\*@knot(\d+)@\*/|` + nameMarker + `(\d+)`)
	blankOrMark = regexp.MustCompile(`^(?:\s|/\*@knot\d+@\*/)*$`)
	soleValue   = regexp.MustCompile(`(?m)= "\$\{([a-z]+\.\w+)\}"$`)
)

// edit replaces a range of the marked text.
type edit struct {
	start, end int
	text       string
}

// jobEditor converts one job.
type jobEditor struct {
	*converter
	*marked
	file     *source.File // the marked text
	branches []branch
	edits    []edit
}

func (c *converter) job(e excerpt) string {
	m, ok := c.mark(e, commentMarker)
	if !ok {
		return ""
	}
	j := &jobEditor{converter: c, marked: m}
	j.nameBareValues()
	body, err := j.file.Parse()
	if err != nil {
		c.Fault(j.origin(err.Subject.Start.Byte), "", "this knot job is not valid HCL around its placeholders: %s: %s", err.Summary, err.Detail)
		return ""
	}
	j.body(body, "", 0)
	return strings.TrimSpace(j.apply())
}

// origin is the start of the same line in the original.
func (j *jobEditor) origin(offset int) source.Pos {
	line := j.file.At(offset).Diagnostic().Line
	return j.at((&source.File{Text: j.text}).LineColumn(line, 1).Offset)
}

// actionOf finds the action of text that is exactly one marker.
func (m *marked) actionOf(pattern *regexp.Regexp, text string) (action, bool) {
	found := pattern.FindStringSubmatch(text)
	if found == nil || found[0] != text {
		return action{}, false
	}
	i, err := strconv.Atoi(strings.Join(found[1:], ""))
	if err != nil || i >= len(m.actions) {
		return action{}, false
	}
	return m.actions[i], true
}

// nameBareValues finds the actions that stand outside any string. Values become
// names; if, else and end become branches, and their own lines go.
func (j *jobEditor) nameBareValues() {
	text := j.out.String()
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	var out strings.Builder
	var open []branch
	next := 0
	for i, token := range tokens {
		if len(open) > 0 && token.Type == hclsyntax.TokenEqual && tokens[i-1].Type == hclsyntax.TokenIdent {
			nameEnd := tokens[i-1].Range.End.Byte
			out.WriteString(text[next:nameEnd] + alternativeMarker + strconv.Itoa(i))
			next = nameEnd
		}
		a, isAction := j.actionOf(anyMarker, string(token.Bytes))
		if !isAction || token.Type != hclsyntax.TokenComment {
			continue
		}
		out.WriteString(text[next:token.Range.Start.Byte])
		next = token.Range.End.Byte
		if a.keyword == "" {
			out.WriteString(nameMarker + strings.Trim(string(token.Bytes), "/*@knot"))
			continue
		}
		if last := len(open) - 1; a.keyword != "if" && last >= 0 {
			open[last].end = out.Len()
			j.branches = append(j.branches, open[last])
			a.pipe, a.at = open[last].test.pipe, open[last].test.at
			open = open[:last]
		}
		if a.keyword != "end" && a.pipe != nil {
			open = append(open, branch{start: out.Len(), test: action{"if", a.pipe, a.at}, negated: a.keyword == "else"})
		}
		j.edits = append(j.edits, edit{start: out.Len(), end: out.Len() + len(token.Bytes)})
		out.Write(token.Bytes)
	}
	j.file = &source.File{Text: out.String() + text[next:]}
	for i, e := range j.edits {
		j.edits[i] = j.removal(e.start, e.end)
	}
}

// removal deletes a range, and its lines when nothing else stands on them.
func (j *jobEditor) removal(start, end int) edit {
	text := j.file.Text
	lineStart := strings.LastIndexByte(text[:start], '\n') + 1
	rest, _, hasEnd := strings.Cut(text[end:], "\n")
	if hasEnd && blankOrMark.MatchString(text[lineStart:start]) && blankOrMark.MatchString(rest) {
		return edit{start: lineStart, end: end + len(rest) + 1}
	}
	return edit{start: start, end: end}
}

func (j *jobEditor) body(body *hclsyntax.Body, kind string, from int) {
	alternatives := map[string][]*hclsyntax.Attribute{}
	attrs := source.Attributes(body)
	for _, attr := range attrs {
		alternatives[nameOf(attr)] = append(alternatives[nameOf(attr)], attr)
	}
	for _, attr := range attrs {
		if same := alternatives[nameOf(attr)]; attr == same[0] && j.attribute(attr, kind) {
			j.choose(same, from)
		} else if attr != same[0] {
			j.edits = append(j.edits, j.removal(attr.SrcRange.Start.Byte, attr.SrcRange.End.Byte))
		}
	}
	for _, b := range body.Blocks {
		for _, label := range b.LabelRanges {
			j.fixText(label)
		}
		if test := j.condition(from, b.TypeRange.Start.Byte); test != "" {
			j.conditionalBlock(b, body, kind, test)
		}
		inner := b.Type
		if kind == "config" {
			inner = kind
		}
		j.body(b.Body, inner, b.OpenBraceRange.Start.Byte)
	}
}

// attribute drops what configures knot's agent, and reports whether the attribute stays.
func (j *jobEditor) attribute(attr *hclsyntax.Attribute, kind string) bool {
	if kind == "env" && strings.HasPrefix(attr.Name, "KNOT_") {
		j.edits = append(j.edits, j.removal(attr.SrcRange.Start.Byte, attr.SrcRange.End.Byte))
		return false
	}
	if object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr); ok && nameOf(attr) == "env" {
		for _, item := range object.Items {
			if strings.HasPrefix(strings.TrimPrefix(j.file.Slice(item.KeyExpr.Range()), `"`), "KNOT_") {
				end := item.ValueExpr.Range().End.Byte
				end = len(j.file.Text) - len(strings.TrimPrefix(j.file.Text[end:], ","))
				j.edits = append(j.edits, j.removal(item.KeyExpr.Range().Start.Byte, end))
			}
		}
	}
	if kind == "volume_mount" && nameOf(attr) == "volume" {
		j.fixText(attr.Expr.Range()) // it must match a label
	}
	return true
}

func (j *jobEditor) fixText(r hcl.Range) {
	fixed := anyMarker.ReplaceAllStringFunc(j.file.Slice(r), func(marker string) string {
		if a, ok := j.actionOf(anyMarker, marker); ok {
			return a.word()
		}
		return marker
	})
	j.edits = append(j.edits, edit{r.Start.Byte, r.End.Byte, fixed})
}

// apply makes the edits, then translates the markers that are left, so that what was dropped needs no equivalent.
func (j *jobEditor) apply() string {
	slices.SortStableFunc(j.edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	next := 0
	for _, e := range j.edits {
		if e.start >= next {
			out.WriteString(j.file.Text[next:e.start] + e.text)
		}
		next = max(next, e.end)
	}
	text := alternativeSuffix.ReplaceAllString(out.String()+j.file.Text[next:], "")
	text = strings.ReplaceAll(text, "$/*@knot", `${"$"}/*@knot`) // or the two would read as the escape $${
	out.Reset()
	next = 0
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	for _, token := range tokens {
		out.WriteString(text[next:token.Range.Start.Byte] + j.translateToken(token))
		next = token.Range.End.Byte
	}
	return soleValue.ReplaceAllString(out.String(), "= $1")
}

func (j *jobEditor) translateToken(token hclsyntax.Token) string {
	return anyMarker.ReplaceAllStringFunc(string(token.Bytes), func(marker string) string {
		a, ok := j.actionOf(anyMarker, marker)
		switch {
		case !ok:
			return marker
		case token.Type == hclsyntax.TokenComment:
			return a.word()
		case token.Type != hclsyntax.TokenIdent:
			return j.inString(a)
		case len(marker) != len(token.Bytes) || a.keyword != "":
			j.Fault(a.at(), "Put the whole value in quotes.", "a placeholder inside a name cannot be converted")
			return marker
		}
		return j.translate(a).hcl
	})
}
