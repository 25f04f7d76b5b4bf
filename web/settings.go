package web

import (
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/values"
)

const sharingPath = "/settings/sharing"

func (d dashboard) settingsRoutes(g *echo.Group) {
	g.GET("/settings", show(d.defaultsPage))
	g.POST("/settings/defaults", handle(func(r request) error {
		err := d.Values.SetJobDefaults(r.ctx, r.who, r.jobDefaults())
		return r.finish(err, d.defaultsPage, "/settings", "The defaults are saved. Spaces get them at their next start.")
	}))
	g.GET("/settings/globals", show(d.globalsPage))
	d.globalRoutes(g, "/settings", "/settings/globals", d.globalsPage)
	g.GET("/settings/secrets", show(d.secretsPage))
	d.secretRoutes(g, "/settings", "/settings/secrets", values.Global, d.secretsPage)
	g.GET(sharingPath, show(d.sharingPage))
	g.POST(sharingPath, handle(d.setSharing))
}

func (d dashboard) defaultsPage(r request) (templ.Component, error) {
	defaults, err := d.Values.JobDefaults(r.ctx, r.who)
	return defaultsView(defaults), err
}

func (d dashboard) globalsPage(r request) (templ.Component, error) {
	globals, err := d.Values.Globals(r.ctx, r.who, "")
	return globalsView(globalListing.of(r, "/settings/globals", globals)), err
}

func (d dashboard) secretsPage(r request) (templ.Component, error) {
	secrets, err := d.Values.Secrets(r.ctx, r.who, values.Global)
	return secretsView(secretListing.of(r, "/settings/secrets", secrets)), err
}

var (
	constraintRows = rowSet{"constraints", "Constraints", []string{"Attribute", "Operator", "Value"}}
	envRows        = rowSet{"env", "Environment", []string{"Name", "Value"}}
	metaRows       = rowSet{"meta", "Meta", []string{"Name", "Value"}}
)

func (r request) jobDefaults() wire.JobDefaults {
	defaults := wire.JobDefaults{
		NodePool:    strings.TrimSpace(r.FormValue("node_pool")),
		Datacenters: r.words("datacenters"),
		Env:         mapOfRows(envRows.read(r)), Meta: mapOfRows(metaRows.read(r)),
	}
	for _, row := range constraintRows.read(r) {
		defaults.Constraints = append(defaults.Constraints, wire.Constraint{Attribute: row[0], Operator: row[1], Value: row[2]})
	}
	return defaults
}

func rowsOfConstraints(constraints []wire.Constraint) (rows [][]string) {
	for _, constraint := range constraints {
		rows = append(rows, []string{constraint.Attribute, constraint.Operator, constraint.Value})
	}
	return rows
}

func (d dashboard) sharingPage(r request) (templ.Component, error) {
	if err := access.RequireRead(r.who, access.ManageSettings); err != nil {
		return nil, err
	}
	policy, err := d.Apps.Policy(r.ctx, r.who)
	return sharingView(policy), err
}

func (d dashboard) setSharing(r request) error {
	err := d.Apps.SetPolicy(r.ctx, r.who, wire.AppPolicy{AllowPublic: r.FormValue("allow_public") != ""})
	return r.finish(err, d.sharingPage, sharingPath, "The setting is saved.")
}
