package sso

import (
	"slices"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/internal/oidc"
)

func TestUsernameOf(t *testing.T) {
	for rule, tc := range map[string]struct{ preferred, email, want string }{
		"an address loses its domain":   {"Ana.Diaz@example.com", "", "ana.diaz"},
		"accents and spaces go":         {" José O'Neil ", "", "jose-o-neil"},
		"the address is the next best":  {"李明", "li@example.com", "li"},
		"a long name is cut to a valid": {strings.Repeat("a", 25) + ".bc", "", strings.Repeat("a", 25)},
		"there is always a name":        {"--", "", "user"},
	} {
		if got := usernameOf(oidc.Claims{"preferred_username": tc.preferred, "email": tc.email}); got != tc.want {
			t.Errorf("%s: got %q, want %q", rule, got, tc.want)
		}
	}
}

func TestDomains(t *testing.T) {
	settings := Settings{Domains: []string{"example.com"}}
	for _, tc := range []struct {
		email    string
		verified any
		allowed  bool
	}{
		{"ana@Example.COM", true, true},
		{"ana@example.com", "true", true},
		{"ana@example.com", false, false},
		{"ana@example.com", nil, false},
		{"ana@sub.example.com", true, false},
		{"ana@notexample.com", true, false},
		{"ana@example.org@example.com", true, false},
	} {
		if err := settings.checkDomain(oidc.Claims{"email": tc.email, "email_verified": tc.verified}); (err == nil) != tc.allowed {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestGroupsOf(t *testing.T) {
	settings := Settings{GroupsClaim: "groups"}
	got := settings.groupsOf(oidc.Claims{"groups": []any{"Platform Team", "/eng/web", "platform team", "", 7}})
	if want := []string{"/eng/web", "platform team"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
