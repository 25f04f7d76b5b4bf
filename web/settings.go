package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/values"
)

func (d dashboard) settingsRoutes(g *echo.Group) {
	g.GET("/settings", show(d.settingsPage))
	g.POST("/settings/defaults", handle(func(r request) error {
		err := d.Values.SetJobDefaults(r.ctx, r.who, r.jobDefaults())
		return r.finish(err, d.settingsPage, "/settings", "The defaults are saved. Spaces get them at their next start.")
	}))
	d.globalRoutes(g, "/settings", d.settingsPage)
	d.secretRoutes(g, "/settings", values.Global, d.settingsPage)
}

func (d dashboard) settingsPage(r request) (templ.Component, error) {
	defaults, err := d.Values.JobDefaults(r.ctx, r.who)
	if err != nil {
		return nil, err
	}
	globals, err := d.Values.Globals(r.ctx, r.who, "")
	if err != nil {
		return nil, err
	}
	secrets, err := d.Values.Secrets(r.ctx, r.who, values.Global)
	return settingsView(globals, secrets, defaults), err
}

// rowSet is a list that a form shows as rows of fields, with an empty row to add to it.
type rowSet struct {
	name, label string
	columns     []string
}

var (
	constraintRows = rowSet{"constraints", "Constraints", []string{"Attribute", "Operator", "Value"}}
	envRows        = rowSet{"env", "Environment", []string{"Name", "Value"}}
	metaRows       = rowSet{"meta", "Meta", []string{"Name", "Value"}}
)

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

func (r request) jobDefaults() wire.JobDefaults {
	defaults := wire.JobDefaults{
		NodePool:    strings.TrimSpace(r.FormValue("node_pool")),
		Datacenters: strings.Fields(strings.ReplaceAll(r.FormValue("datacenters"), ",", " ")),
		Env:         mapOfRows(envRows.read(r)), Meta: mapOfRows(metaRows.read(r)),
	}
	for _, row := range constraintRows.read(r) {
		defaults.Constraints = append(defaults.Constraints, wire.Constraint{Attribute: row[0], Operator: row[1], Value: row[2]})
	}
	return defaults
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

func rowsOfConstraints(constraints []wire.Constraint) (rows [][]string) {
	for _, constraint := range constraints {
		rows = append(rows, []string{constraint.Attribute, constraint.Operator, constraint.Value})
	}
	return rows
}
