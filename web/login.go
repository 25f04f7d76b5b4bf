package web

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control/accounts"
)

// loginRoutes is where a person answers `yurt login`. The link only shows the question.
func (d dashboard) loginRoutes(g *echo.Group) {
	g.GET(accounts.LoginPath, show(d.loginPage))
	g.POST(accounts.LoginPath, handle(func(r request) error {
		approve, message := r.FormValue("approve") != "", "The sign-in is refused."
		if approve {
			message = "The command line is signed in. You can go back to it."
		}
		return r.finish(d.Accounts.AnswerLogin(r.ctx, r.who, r.FormValue("code"), approve), d.loginPage, "/spaces", message)
	}))
}

func (d dashboard) loginPage(r request) (templ.Component, error) {
	asker, err := d.Accounts.Asker(r.ctx, r.who, r.FormValue("code"))
	return loginView(asker, r.who.Name), err
}
