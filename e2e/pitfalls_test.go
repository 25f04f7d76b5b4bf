package e2e

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func TestTheLongestNameGivesAWorkingHostName(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space, _ := spaceWithApp(t, me)
	name := unique(strings.Repeat("Ab-", 11))
	must(me.Edit(t.Context(), space.ID, wire.SpaceEdit{Name: &name}))(t)
	address := must(url.Parse(awaitPort(t, me, name, "listening").URL))(t)
	if !regexp.MustCompile(`^([a-z0-9-]{1,63}\.)+[a-z]+$`).MatchString(address.Hostname()) {
		t.Errorf("%s is no host name", address.Hostname())
	}
	wantGet(t, 200, address.String(), "Yurt-Token", me.Token)
}

func TestLinksCredentialsAndTimeZones(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me := t.Context(), s.NewUser(t, "admin")
	template, session := me.NewTemplate(t, rawTemplate("", "")), sessionOf(t, me)

	t.Run("a link fills in the form and creates nothing", func(t *testing.T) {
		wantText(t, wantGet(t, 200, me.URL+"/spaces/new?name=planted&template="+template, "Cookie", session).Text(t), `value="planted"`)
		wantRefusal(t, errorOf(me.Space(ctx, "planted")), 404)
	})
	t.Run("no credential is stored or logged", func(t *testing.T) {
		_, cookie, _ := strings.Cut(session, "=")
		kept := s.Stored(t) + s.Output()
		wantText(t, kept, me.Name)
		for what, secret := range map[string]string{"password": me.Password, "token": me.Token, "session": cookie} {
			if strings.Contains(kept, secret) {
				t.Errorf("the %s is in the database or the log", what)
			}
		}
	})
	t.Run("a start is the same instant from another time zone", func(t *testing.T) {
		must(me.SetPreferences(ctx, wire.Preferences{Timezone: "Asia/Tokyo"}))(t)
		space := must(me.Create(ctx, wire.NewSpace{Name: "s", Template: template, Start: new(false)}, client.NoWait))(t)
		defer me.discard(t, space.ID)
		next := must(me.EditSchedule(ctx, space.ID, wire.ScheduleEdit{StartAt: new("daily 08:30")}))(t).NextStart
		if next.UTC().Format("15:04") != "23:30" || time.Until(next) > 24*time.Hour {
			t.Errorf("08:30 in Tokyo is next at %v", next)
		}
		fromIndia := me.Command(t, "schedule", space.Name)
		fromIndia.Env = append(fromIndia.Env, "TZ=Asia/Kolkata")
		wantText(t, run(t, fromIndia).Stdout, "05:00 IST")
	})
}
