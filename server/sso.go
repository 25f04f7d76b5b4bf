package server

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/sso"
	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/internal/saved"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web"
)

// anyDomain must be asked for, since a public provider signs in the whole world.
const anyDomain = "*"

// OIDC is the flags of single sign-on, which is off without an issuer.
type OIDC struct {
	Issuer, Name, ClientID string
	// The client's secret is the file's content if there is a file. A public client has neither.
	ClientSecret, ClientSecretFile string

	Scopes, Domains         []string
	Params                  map[string]string
	GroupsClaim, RolesClaim string
	Roles                   []string // each VALUE=ROLE
	Recheck, Grace          time.Duration
}

func (c Config) singleSignOn(serverURL string) (settings sso.Settings, err error) {
	o := c.OIDC
	if o.Issuer == "" {
		if c.NoPasswords || o.ClientID != "" {
			err = errors.New("--no-passwords and --oidc-client-id need --oidc-issuer")
		}
		return settings, err
	}
	if err := o.check(); err != nil {
		return settings, err
	}
	settings = sso.Settings{Issuer: o.Issuer, Name: o.Name, GroupsClaim: o.GroupsClaim, RolesClaim: o.RolesClaim, Recheck: o.Recheck, Grace: o.Grace}
	for _, domain := range o.Domains {
		settings.Domains = append(settings.Domains, strings.TrimPrefix(names.Fold(domain), "@"))
	}
	if slices.Contains(settings.Domains, anyDomain) {
		settings.Domains = nil
	}
	if settings.Roles, err = roleRules(o.Roles); err != nil {
		return settings, err
	}
	if o.ClientSecretFile != "" {
		if o.ClientSecret, err = saved.File(o.ClientSecretFile); err != nil {
			return settings, fmt.Errorf("--oidc-client-secret-file: %w", err)
		}
	}
	settings.Provider = &oidc.Client{Config: oidc.Config{
		Issuer: o.Issuer, ClientID: o.ClientID, ClientSecret: strings.TrimSpace(o.ClientSecret),
		RedirectURL: serverURL + web.CallbackPath, Scopes: o.Scopes, Params: o.Params,
	}}
	return settings, nil
}

func (o OIDC) check() error {
	issuer, err := url.Parse(o.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && !onPlainLoopback(issuer):
		return fmt.Errorf("--oidc-issuer must be an https URL, or http on loopback; got %q", o.Issuer)
	case o.ClientID == "":
		return errors.New("--oidc-issuer needs --oidc-client-id")
	case len(o.Domains) == 0:
		return fmt.Errorf("--oidc-issuer needs --oidc-domains: the domains whose addresses may sign in, or %q for everyone at the provider", anyDomain)
	case o.Recheck <= 0 || o.Grace < o.Recheck:
		return errors.New("--oidc-recheck must be more than zero, and no more than --oidc-grace")
	}
	return nil
}

func roleRules(pairs []string) (rules []sso.RoleRule, err error) {
	for _, pair := range pairs {
		at := strings.LastIndex(pair, "=") // a directory's group names hold = themselves
		rule := sso.RoleRule{Value: strings.TrimSpace(pair[:max(at, 0)]), Role: model.Role(names.Fold(pair[at+1:]))}
		if rule.Value == "" || rule.Role == "" {
			return nil, fmt.Errorf("--oidc-roles takes VALUE=ROLE, such as platform=admin; got %q", pair)
		}
		if slices.Contains([]string{"cn", "ou", "dc"}, names.Fold(rule.Value)) {
			return nil, fmt.Errorf(`--oidc-roles splits at commas, so put a directory's name in double quotes, as in '"cn=admins,dc=example=admin"'; got %q`, pair)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
