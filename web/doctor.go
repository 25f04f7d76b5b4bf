package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) doctorRoutes(g *echo.Group) {
	g.GET("/doctor", show(d.doctorPage))
	g.POST("/doctor/:id/fix", handle(d.fixFinding))
}

func (d dashboard) doctorPage(r request) (templ.Component, error) {
	checkup, err := d.Doctor.Examine(r.ctx, r.who)
	if err != nil {
		return nil, err
	}
	owners, err := d.usernameOptions(r, "Choose a user")
	return doctorView(checkup, owners), err
}

func (d dashboard) fixFinding(r request) error {
	err := d.Doctor.Fix(r.ctx, r.who, r.Param("id"), wire.Fix{Owner: r.FormValue("owner"), Name: r.FormValue("name")})
	return r.finish(err, d.doctorPage, "/doctor", "Done.")
}

// usernameOptions offers every user, after an empty choice with the given label.
func (d dashboard) usernameOptions(r request, none string) ([]ui.Option, error) {
	users, err := d.Accounts.Users(r.ctx, r.who)
	options := []ui.Option{{Label: none}}
	for _, user := range users {
		options = append(options, ui.Option{Value: user.Username, Label: user.Username})
	}
	return options, err
}
