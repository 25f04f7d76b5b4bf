package sso

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/model"
)

func (s *Settings) checkDomain(claims oidc.Claims) error {
	if len(s.Domains) == 0 {
		return nil
	}
	email := claims.VerifiedEmail()
	if !names.IsEmail(email) {
		return model.Errorf(model.ErrForbidden, "%s has no verified e-mail address for you, and this server needs one", s.Name)
	}
	if _, domain, _ := strings.Cut(email, "@"); !slices.Contains(s.Domains, names.Fold(domain)) {
		return model.Errorf(model.ErrForbidden, "addresses at %s may not sign in here", domain)
	}
	return nil
}

const longestStem = 26 // leaves room for a number that makes the name unique

var (
	accents   = regexp.MustCompile(`\p{Mn}`)
	notInName = regexp.MustCompile(`[^a-z0-9._-]+`)
)

// usernameOf returns a valid user name that is as near as can be to what the provider calls someone.
func usernameOf(claims oidc.Claims) string {
	for _, claim := range []string{"preferred_username", "email", "name"} {
		name, _, _ := strings.Cut(claims.Text(claim), "@")
		name = accents.ReplaceAllString(norm.NFD.String(names.Fold(name)), "")
		name = strings.TrimLeft(notInName.ReplaceAllString(name, "-"), "._-")
		if name = strings.TrimRight(name[:min(len(name), longestStem)], "._-"); name != "" {
			return name
		}
	}
	return "user"
}

// groupsOf returns the claim's values that can name a group, sorted.
func (s *Settings) groupsOf(claims oidc.Claims) (groups []string) {
	for _, value := range claims.List(s.GroupsClaim) {
		if name, err := model.GroupName(value); err == nil {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func (s *Settings) roleOf(claims oidc.Claims) model.Role {
	values := claims.List(s.RolesClaim)
	for _, rule := range s.Roles {
		if slices.Contains(values, rule.Value) {
			return rule.Role
		}
	}
	return model.Member
}
