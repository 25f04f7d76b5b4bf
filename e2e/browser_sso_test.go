package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

// company is a server, its provider, and one browser that everyone takes turns at.
type company struct {
	*browser
	provider *provider
}

func startCompany(t *testing.T, flags ...string) company {
	p, options := startProvider(t), localMode("raw_exec")
	p.Down.Store(true) // the server must start without it
	secret := filepath.Join(t.TempDir(), "secret")
	check(t, os.WriteFile(secret, []byte("client-secret\n"), 0o600))
	options.Flags = slices.Concat(options.Flags, flags, []string{
		"--oidc-issuer", p.URL, "--oidc-name", "Example ID", "--oidc-client-id", "yurt", "--oidc-client-secret-file", secret,
		"--oidc-domains", "example.com", "--oidc-groups-claim", "groups", "--oidc-roles", "platform=admin", "--oidc-recheck", "300ms",
	})
	s := startServer(t, options)
	p.Register(s, "client-secret")
	c := company{openBrowser(t, s), p}
	c.Tolerate("status of 403", "status of 409", "status of 422", "status of 503")
	return c
}

func (c company) atProvider(subject string) {
	c.t.Helper()
	c.Fill("Username:", subject)
	c.Fill("Password:", providerPassword)
	c.Press("Login")
}

func (c company) signIn(subject string) {
	c.t.Helper()
	c.Visit("/account")
	c.Press("Continue with Example ID")
	c.atProvider(subject)
}

// enter signs in and out again, and returns the account with an API token.
func (c company) enter(subject, username string) *user {
	c.t.Helper()
	c.signIn(subject)
	c.See("h1", username)
	c.Press("Spaces")
	if c.Count(".notice") > 0 {
		c.t.Errorf("%s is asked to set a password", username)
	}
	c.Press("Sign out")
	c.See("h1", "Sign in")
	token := must(c.server.Admin.CreateToken(c.t.Context(), wire.NewToken{Name: "test", User: username}))(c.t)
	return &user{Client: &client.Client{URL: c.server.URL, Token: token.Secret}, Name: username, server: c.server}
}

func awaitLockedOut(t *testing.T, u *user) {
	t.Helper()
	await.Until(t, u.Name+" is locked out", func() error {
		_, err := u.Me(t.Context())
		if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Status == 401 {
			return nil
		}
		return fmt.Errorf("their token gets %w", err)
	})
}

func awaitRights(t *testing.T, u *user, role string, groups ...string) {
	t.Helper()
	await.Until(t, u.Name+" has the provider's role and groups", func() error {
		var held []string
		for _, group := range must(u.server.Admin.Groups(t.Context()))(t) {
			if slices.Contains(group.Members, u.Name) {
				held = append(held, group.Name)
			}
		}
		if me := must(u.Me(t.Context()))(t); me.Role != role || !slices.Equal(held, groups) {
			return fmt.Errorf("they are %s in %q", me.Role, held)
		}
		return nil
	})
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	c := startCompany(t)
	local := c.server.NewUser(t, "member")
	for _, step := range []func(company, *user){withoutProvider, refusals, linking, removal, lastAdmin} {
		step(c, local)
	}
}

func withoutProvider(c company, local *user) {
	c.Visit("/signin")
	c.Audit("sso-signin")
	c.Press("Continue with Example ID")
	c.See("p", "Example ID did not answer")
	c.Audit("sso-refused")
	c.Press("Go to sign-in")
	c.SignIn(local.Name, local.Password)
	c.Press("Sign out")
	c.See("h1", "Sign in")
	c.provider.Down.Store(false)
}

func refusals(c company, local *user) {
	c.provider.Set("outsider", employee{Name: "eve", Email: "eve@example.org"})
	c.signIn("outsider")
	c.See("p", "example.org may not sign in")

	c.provider.Set("local", employee{Name: "other", Email: local.Name + "@EXAMPLE.com"})
	c.signIn("local")
	c.See("p", "exists already")

	c.Visit("/signin/sso/callback?state=another&code=any")
	c.See("p", "was not begun in this browser")
}

func linking(c company, local *user) {
	c.Visit("/account/sso")
	c.SignIn(local.Name, local.Password)
	c.See("h2", "Not linked")
	c.Audit("sso-unlinked")
	c.Press("Link to Example ID")
	c.atProvider("local")
	c.See("h2", "Linked to Example ID")
	c.Audit("sso-linked")
	c.Press("Sign out")
	c.See("h1", "Sign in")
	c.enter("local", local.Name)
}

func removal(c company, _ *user) {
	t, ctx := c.t, c.t.Context()
	template := c.server.Admin.NewTemplate(t, rawTemplate("", ""))
	must(c.server.Admin.OpenTemplate(ctx, template, wire.NoIsolation))(t)
	person := employee{Name: "Admin@example.com", Email: "ana@example.com", Groups: []string{"Web", "platform"}}
	c.provider.Set("ana", person)
	ana := c.enter("ana", "admin-2")
	awaitRights(t, ana, "admin", "platform", "web")
	person.Groups = []string{"data"}
	c.provider.Set("ana", person)
	awaitRights(t, ana, "member", "data")

	c.provider.Down.Store(true)
	asked := c.provider.Refused.Load()
	space := ana.NewSpace(t, template)
	await.Until(t, "the provider has failed several checks", func() error {
		if c.provider.Refused.Load() < asked+6 {
			return errors.New("not yet")
		}
		return nil
	})
	stream := must(ana.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindExec, Command: []string{"sleep", "60"}}))(t)
	c.provider.Down.Store(false)

	c.provider.Remove("ana")
	if code, err := protocol.Exec(stream, nil, io.Discard, io.Discard); err == nil {
		t.Errorf("the command ended with code %d, rather than lose its connection", code)
	}
	awaitLockedOut(t, ana)

	c.provider.Set("ana", person)
	c.enter("ana", ana.Name)
	ana.Await(t, space.ID, wire.Stopped, "")

	c.provider.Remove("ana")
	awaitLockedOut(t, ana)
	must(c.server.Admin.EditUser(ctx, ana.Name, wire.UserEdit{Suspended: new(true)}))(t)
	c.provider.Set("ana", person)
	c.signIn("ana")
	c.See("p", "suspended your account")
}

func lastAdmin(c company, _ *user) {
	t, admin := c.t, c.server.Admin
	c.provider.Set("boss", employee{Name: "boss", Email: "boss@example.com", Groups: []string{"board"}})
	c.UseLink()
	c.Visit("/account/sso")
	c.Press("Link to Example ID")
	c.atProvider("local")
	c.See("p", "linked to another account")
	c.Visit("/account/sso")
	c.Press("Link to Example ID")
	c.atProvider("boss")
	c.See("h2", "Linked to Example ID")
	awaitRights(t, admin, "admin", "board")

	c.provider.Remove("boss")
	awaitLockedOut(t, admin)
	admin.Token = c.server.AdminCommand(t, "token")
	awaitRights(t, admin, "admin", "board")
}

func TestAccessWithoutTheProvidersWordIsBounded(t *testing.T) {
	t.Parallel()
	c := startCompany(t, "--oidc-grace", "5s", "--no-passwords")
	c.provider.Down.Store(false)
	c.Visit("/signin")
	c.Audit("sso-only")
	if fields := c.Count("input[type=password]"); fields != 0 {
		t.Error("the sign-in page asks for a password")
	}
	c.provider.Set("ana", employee{Name: "ana", Email: "ana@example.com"})
	c.provider.Set("ben", employee{Name: "ben", Email: "ben@example.com", NoRefresh: true})
	ana := c.enter("ana", "ana")
	c.Visit("/signin/sso")
	c.atProvider("ben")
	await.Until(t, "ben is suspended", func() error {
		users := must(c.server.Admin.Users(t.Context()))(t)
		if !slices.ContainsFunc(users, func(u wire.User) bool { return u.Username == "ben" && u.Suspended }) {
			return fmt.Errorf("the users are %+v", users)
		}
		return nil
	})
	must(ana.Me(t.Context()))(t) // she signed in before him
	c.provider.Down.Store(true)
	awaitLockedOut(t, ana)
}
