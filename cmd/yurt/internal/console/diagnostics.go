package console

import (
	"fmt"
	"strings"

	"golang.org/x/text/width"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Diagnostics prints findings about a template as a compiler would, with the line, a caret and the hint.
func (c *Console) Diagnostics(findings wire.Diagnostics) {
	for _, d := range findings {
		colour := Yellow
		if d.Severity == wire.Fault {
			colour = Red
		}
		if d.File != "" {
			fmt.Fprint(c.Err, paint(c.Err, Bold, clean(d.Position())+":"), " ")
		}
		fmt.Fprintln(c.Err, paint(c.Err, colour, clean(string(d.Severity))+":"), clean(d.Message))
		if d.Source != "" {
			c.Notef("%5d | %s\n      | %s^", d.Line, d.Source, indentTo(d.Source, d.Column))
		}
		if d.Hint != "" {
			c.Notef("  hint: %s", d.Hint)
		}
	}
}

// indentTo is blank space as wide as a line up to a column, whatever the width of a tab.
func indentTo(line string, column int) string {
	var blank strings.Builder
	characters := []rune(line)
	for _, r := range characters[:min(len(characters), max(column-1, 0))] {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			blank.WriteByte('\t')
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			blank.WriteString("  ")
		default:
			blank.WriteByte(' ')
		}
	}
	return blank.String()
}
