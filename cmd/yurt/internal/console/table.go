package console

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Row is one line of a table. A cell is a Painted, a time.Time, or anything that fmt prints.
type Row = []any

// Painted is a cell with a colour.
type Painted struct {
	Colour Colour
	Text   any
}

// Table prints a row for each item under a header, or says on standard error that there is none.
func Table[T any](c *Console, items []T, none string, header []string, row func(T) Row) {
	if len(items) == 0 {
		c.Notef("%s", none)
		return
	}
	rows := make([]Row, 1, len(items)+1)
	for _, title := range header {
		rows[0] = append(rows[0], Painted{Bold, title})
	}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	c.align(rows)
}

// Fields prints rows of a label and a value. It leaves out empty values, and keeps the lines of long ones.
func (c *Console) Fields(fields ...Row) {
	var rows []Row
	for _, field := range fields {
		label, value := field[0], c.cell(field[1])
		for line := range strings.Lines(value.text) {
			rows = append(rows, Row{Painted{Bold, label}, Painted{value.colour, line}})
			label = ""
		}
	}
	c.align(rows)
}

type cell struct {
	colour Colour
	text   string
}

func (c *Console) cell(value any) cell {
	switch value := value.(type) {
	case Painted:
		return cell{value.Colour, c.cell(value.Text).text}
	case time.Time:
		if isTerminal(c.Out) {
			return cell{text: humanize.Time(value)}
		}
		return cell{text: value.UTC().Format(time.RFC3339)}
	}
	return cell{text: clean(fmt.Sprint(value))}
}

// align is not text/tabwriter, which would count a colour's bytes as width.
func (c *Console) align(rows []Row) {
	cells, widths := make([][]cell, len(rows)), map[int]int{}
	for i, row := range rows {
		for column, value := range row {
			one := c.cell(value)
			one.text = firstLine(one.text)
			cells[i] = append(cells[i], one)
			widths[column] = max(widths[column], utf8.RuneCountInString(one.text))
		}
	}
	var table strings.Builder
	for _, row := range cells {
		line := ""
		for column, one := range row {
			if one.text != "" {
				line += paint(c.Out, one.colour, one.text)
			}
			line += strings.Repeat(" ", widths[column]-utf8.RuneCountInString(one.text)+2)
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	fmt.Fprint(c.Out, table.String())
}

func firstLine(text string) string {
	first, rest, _ := strings.Cut(strings.ReplaceAll(text, "\t", " "), "\n")
	if rest != "" {
		return first + " …"
	}
	return first
}
