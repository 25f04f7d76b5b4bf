package teams

import (
	"errors"
	"net/url"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

func TestALinkEndsWhenItsRoleGainsAPermission(t *testing.T) {
	ctx := t.Context()
	db, err := model.Open(ctx, pgtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	people := accounts.New(db, &live.Hub{})
	setRole := func(permissions ...string) error {
		return (&Service{DB: db}).SetRole(ctx, model.System, "support", wire.RoleEdit{Permissions: permissions})
	}
	for name, tc := range map[string]struct {
		becomes string
		want    error
	}{"shrinks": {"audit.read", nil}, "grows": {"settings.manage", model.ErrSignedOut}} {
		before := setRole("audit.read", "spaces.manage")
		link, invited := people.Invite(ctx, model.System, wire.Invitation{Username: name, Email: name + "@example.com", Role: "support"}, "")
		address, parsed := url.Parse(link.URL)
		if err := errors.Join(before, invited, parsed, setRole(tc.becomes)); err != nil {
			t.Fatal(err)
		}
		if _, err := people.UseLink(ctx, address.Query().Get("token"), accounts.Origin{}); !errors.Is(err, tc.want) {
			t.Errorf("a link from before the role %s: got %v, want %v", name, err, tc.want)
		}
	}
}
