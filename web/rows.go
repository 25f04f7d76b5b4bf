package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// rowSet is a list that a form shows as rows of fields, with an empty row to add to it.
type rowSet struct {
	name, label string
	columns     []string
}

func (s rowSet) field(row, column int) string { return fmt.Sprintf("%s.%d.%d", s.name, row, column) }

// read returns the rows that are not empty. Only a row's last cell, its value, keeps the spaces around it.
func (s rowSet) read(r request) (rows [][]string) {
	for row := 0; r.form().Has(s.field(row, 0)); row++ {
		cells := make([]string, len(s.columns))
		for column := range cells {
			if cells[column] = r.text(s.field(row, column)); column < len(cells)-1 {
				cells[column] = strings.TrimSpace(cells[column])
			}
		}
		if strings.Join(cells, "") != "" {
			rows = append(rows, cells)
		}
	}
	return rows
}

func mapOfRows(rows [][]string) map[string]string {
	entries := map[string]string{}
	for _, row := range rows {
		entries[row[0]] = row[1]
	}
	return entries
}

func rowsOfMap(entries map[string]string) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		rows = append(rows, []string{name, entries[name]})
	}
	return rows
}
