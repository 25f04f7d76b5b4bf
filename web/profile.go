package web

import (
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Its labels differ from those of the secrets on the same page.
var profileEnvRows = rowSet{"env", "Environment", []string{"Variable", "Set to"}}

func (d dashboard) profileRoutes(g *echo.Group) {
	g.POST("/account/profile", handle(d.setProfile))
	g.POST("/account/git-key", handle(func(r request) error {
		_, err := d.Profiles.ReplaceGitKey(r.ctx, r.who)
		return r.finish(err, d.accountPage, "/account", "You have a new key for git.")
	}))
}

func (d dashboard) setProfile(r request) error {
	preferences := wire.Preferences{
		Email: r.text("email"), Timezone: r.text("timezone"), Shell: r.text("shell"),
		GitName: r.text("git_name"), GitEmail: r.text("git_email"), Dotfiles: r.text("dotfiles"), Env: map[string]string{},
	}
	for _, row := range profileEnvRows.read(r) {
		preferences.Env[row[0]] = row[1]
	}
	_, err := d.Profiles.Set(r.ctx, r.who, preferences)
	return r.finish(err, d.accountPage, "/account", "Your profile is saved. New shells follow it.")
}
