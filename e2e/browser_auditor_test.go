package e2e

import (
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
)

// offeredChanges lists the buttons and links in sight that change something, or lead to a form that does.
func (b *browser) offeredChanges() []string {
	b.t.Helper()
	return inPage[[]string](b, "listing what changes things", `() => {
		const changes = "form[method=post] button, [commandfor], [type=file], a:is([href$='/new'], [href*='/new?'], [href*='/-/'], [href$='#new'], [href$='/update'], [href$='/impact'])";
		return [...document.querySelector("main").querySelectorAll(changes)].filter((e) => e.checkVisibility()).map((e) => e.textContent.trim());
	}`)
}

func TestBrowserOffersAnAuditorNoChange(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	admin := s.NewUser(t, "admin")
	space := spaceWithNote(t, admin)
	admin.publish(t, space.Template, withTeam)
	check(t, admin.SetQuota(t.Context(), wire.UserQuota, admin.Name, wire.QuotaLimits{Spaces: new(9)}))
	one, template := "/spaces/"+space.ID, "/templates/"+space.Template
	b := signedIn(t, s.NewUser(t, "auditor"))
	for _, path := range []string{
		"/spaces?all=true&search=" + admin.Name, "/spaces?all=true&only=unused", one, one + "/apps", one + "/schedule", one + "/sharing",
		"/templates", template, template + "/pool", template + "/images", template + "/history", template + "/settings",
		"/volumes?all=true", "/volumes/" + space.Volumes[0].Volume, "/users", "/users/" + admin.Name, "/groups", "/roles", "/quotas",
		"/audit", "/cluster", "/rollouts", "/doctor", "/settings", "/settings/globals", "/settings/secrets", "/settings/sharing",
	} {
		if b.Visit(path); len(b.offeredChanges()) > 0 {
			t.Errorf("%s offers %q", path, b.offeredChanges())
		}
	}
	b.checkConsole() // a page that was refused would offer nothing either
	b.Tolerate("403")
	b.Visit("/templates/-/editor?template=" + space.Template)
	b.See(".empty", "ask an admin")

	b.Press("Sign out")
	b.SignIn(admin.Name, admin.Password)
	b.See("h1", "Spaces")
	if b.Visit(one + "/details"); len(b.offeredChanges()) == 0 {
		t.Error("the owner is offered no change either, so the check is blind")
	}
}
