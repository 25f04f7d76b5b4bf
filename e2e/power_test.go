package e2e

import (
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func TestNobodyBorrowsAnAdminsRightToRiskyJobs(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, admin, author := t.Context(), s.Admin, s.NewUser(t, "author")
	choosing := func(condition string) string {
		return strings.Replace(rawTemplate(`variable "raw" { default = false }`, ""), `"raw_exec"`, condition+` ? "raw_exec" : "docker"`, 1)
	}
	create := func(template string) (wire.Space, error) {
		return admin.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Start: new(false)}, client.NoWait)
	}
	_, err := create(author.NewTemplate(t, choosing(`space.name != "sample-space"`)))
	wantRefusal(t, err, 403, "does not isolate")

	space := must(create(admin.NewTemplate(t, choosing("var.raw"))))(t)
	defer admin.discard(t, space.ID)
	admin.CLI(t, "share", space.Name, author.Name, "--manage")
	risky := wire.Update{Variables: values("raw", true)}
	_, err = author.Update(ctx, space.ID, risky, client.NoWait)
	wantRefusal(t, err, 403, "does not isolate")
	must(author.Import(ctx, space.Template, wire.Import{Files: oneFile(choosing("false")), Draft: true}))(t)
	_, err = author.Update(ctx, space.ID, wire.Update{Version: 2}, client.NoWait)
	wantRefusal(t, err, 403, "draft")
	must(admin.Update(ctx, space.ID, risky, client.NoWait))(t)
}

func TestATokenCannotBecomeASignIn(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, member := t.Context(), s.NewUser(t, "member")
	scoped := must(s.Admin.CreateToken(ctx, wire.NewToken{Name: unique("t"), Scopes: []string{"admin"}}))(t)
	reset := s.Admin.Command(t, "user", "reset", member.Name)
	reset.Env = append(reset.Env, "YURT_TOKEN="+scoped.Secret)
	wantText(t, run(t, reset).Stderr, "a token with scopes")

	s.Admin.CLI(t, "user", "reset", member.Name)
	wantRefusal(t, member.SetPassword(ctx, wire.NewPassword{New: "chosen by a thief"}), 403, "no password yet")

	address := member.Name + "@example.org"
	must(member.SetPreferences(ctx, wire.Preferences{Email: "É" + address}))(t)
	_, err := s.Admin.CreateUser(ctx, wire.NewUser{Username: unique("u"), Email: "é" + address, Password: "long enough"})
	wantRefusal(t, err, 409)
}

func TestAPromotionEndsTokensThatWouldRaiseTheirMakers(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, growing, member := t.Context(), unique("r"), s.NewUser(t, "member")
	check(t, s.Admin.SetRole(ctx, growing))
	manager, _ := newHolder(t, s, "users.manage", "templates.manage")
	holder := func(maker *client.Client, username string) *client.Client {
		return &client.Client{URL: s.URL, Token: must(maker.CreateToken(ctx, wire.NewToken{Name: unique("t"), User: username}))(t).Secret}
	}
	wantStatus := func(want int, holders ...*client.Client) {
		t.Helper()
		for _, holder := range holders {
			if _, err := holder.Me(ctx); client.Status(err) != want {
				t.Errorf("got %v, want status %d", err, want)
			}
		}
	}

	for _, promote := range [][]string{{"user", "edit", member.Name, "--role", "admin"}, {"role", "set", growing, "audit.read"}} {
		s.Admin.CLI(t, "user", "edit", member.Name, "--role", "member")
		lent := holder(manager.Client, member.Name)
		offspring := holder(lent, "")
		s.Admin.CLI(t, "user", "edit", member.Name, "--role", "author")
		s.Admin.CLI(t, "user", "edit", member.Name, "--role", growing)
		wantStatus(0, lent, offspring)

		s.Admin.CLI(t, promote...)
		wantStatus(401, lent, offspring)
		wantStatus(0, member.Client) // an admin made this one
	}
}
