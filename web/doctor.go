package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

func (d dashboard) doctorRoutes(g *echo.Group) {
	g.GET("/doctor", show(d.doctorPage))
	g.POST("/doctor/:id/fix", handle(d.fixFinding))
}

// findingListing keeps the doctor's own order.
func findingListing(findings []wire.Finding) listing[wire.Finding] {
	position := map[string]int{}
	for i, finding := range findings {
		position[finding.ID] = i
	}
	return listing[wire.Finding]{
		noun: "finding", hint: "title or detail", sort: "order", perPage: 20, tiles: true,
		words:   func(f wire.Finding) []string { return []string{f.Title, f.Detail} },
		columns: []column[wire.Finding]{by("Order", func(f wire.Finding) int { return position[f.ID] })},
	}
}

func (d dashboard) doctorPage(r request) (templ.Component, error) {
	checkup, err := d.Doctor.Examine(r.ctx, r.who)
	return doctorView(findingListing(checkup.Findings).of(r, "/doctor", checkup.Findings), checkup.Unchecked), err
}

func (d dashboard) fixFinding(r request) error {
	err := d.Doctor.Fix(r.ctx, r.who, r.Param("id"), wire.Fix{Owner: r.FormValue("owner"), Name: r.FormValue("name")})
	return r.finish(err, d.doctorPage, r.backTo("/doctor"), "Done.")
}
