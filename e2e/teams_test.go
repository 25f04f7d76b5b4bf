package e2e

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// newGroup makes a group of some users.
func newGroup(t testing.TB, admin *user, members ...*user) string {
	t.Helper()
	name := unique("org/team one")
	check(t, admin.CreateGroup(t.Context(), strings.ToUpper(name)))
	for _, member := range members {
		check(t, admin.AddMember(t.Context(), name, member.Name))
	}
	return name
}

// newHolder makes a user with a custom role of their own.
func newHolder(t testing.TB, s *yurtServer, permissions ...string) (holder *user, role string) {
	t.Helper()
	role = unique("role")
	check(t, s.Admin.SetRole(t.Context(), role, permissions...))
	return s.NewUser(t, role), role
}

// staying runs a command that never ends, and returns a function that waits until it is cut off.
func staying(t *testing.T, u *user, ref string) (awaitEnd func()) {
	t.Helper()
	shell := inBackground(t, u.Command(t, "exec", ref, "--", "/bin/sh", "-c", "echo inside; exec sleep 600"))
	shell.Expect(t, "inside")
	return func() {
		t.Helper()
		if code := shell.Code(); code != 255 {
			t.Errorf("the command ended with %d", code)
		}
	}
}

func listed(t testing.TB, u *user, id string) bool {
	t.Helper()
	return slices.ContainsFunc(must(u.Spaces(t.Context(), wire.SpaceQuery{}))(t), func(space wire.Space) bool { return space.ID == id })
}

func TestGuestsComeAndAreCutOff(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), sharedServer(t)
	owner, guest := s.NewUser(t, "admin"), s.NewUser(t, "member")
	space, port := spaceWithApp(t, owner)
	ref := space.Name + "@" + owner.Name
	wantShared := func(want bool) {
		t.Helper()
		if _, err := guest.Space(ctx, ref); listed(t, guest, space.ID) != want || (err == nil) != want {
			t.Fatalf("the space should be shared: %v; reading it gives %v", want, err)
		}
	}

	wantShared(false)
	wantExit(t, owner.Command(t, "share", space.Name, guest.Name), 0, "git key")
	wantShared(true)
	must(guest.Wake(ctx, ref, wire.Wake{}))(t)
	awaitEnd := staying(t, guest, ref)
	pass := cookieIn(wantGet(t, 303, entranceTo(t, port.URL, sessionOf(t, guest))))
	app := echoing(t, port.URL, "Cookie", pass, "Origin", strings.TrimSuffix(port.URL, "/"))
	log := must(guest.Logs(ctx, ref, wire.LogQuery{Follow: true}))(t)
	defer log.Close()
	if timeline := owner.Timeline(t, space.ID); strings.Count(timeline, "Entered as a guest") != 1 {
		t.Errorf("one visit should take one line:\n%s", timeline)
	}
	owner.CLI(t, "unshare", space.Name, guest.Name)
	awaitEnd()
	wantCutOff(t, app)
	must(io.ReadAll(log))(t)
	wantShared(false)

	team := newGroup(t, s.Admin, guest)
	owner.CLI(t, "share", space.Name, team, "--group", "--manage")
	wantText(t, owner.CLI(t, "guests", space.Name), team, "manage")
	wantShared(true)
	awaitEnd = staying(t, guest, ref)
	s.Admin.CLI(t, "group", "remove", team, guest.Name)
	awaitEnd()
	wantShared(false)

	s.Admin.CLI(t, "group", "add", team, guest.Name)
	wantText(t, s.Admin.CLI(t, "audit", "list", "--actor", owner.Name), "guest.create", "guest.delete")
	must(guest.Stop(ctx, ref, client.UntilSettled))(t)
	must(s.Admin.Transfer(ctx, space.ID, s.Admin.Name))(t)
	if guests := must(s.Admin.Guests(ctx, space.ID))(t); len(guests) > 0 {
		t.Errorf("the new owner has the guests %v", guests)
	}
}

func TestEnteringTakesItsOwnPermission(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), sharedServer(t)
	space := s.Admin.NewSpace(t, s.Admin.NewTemplate(t, rawTemplate("", "")))
	helper, role := newHolder(t, s, "spaces.enter")
	awaitEnd := staying(t, helper, space.ID)
	if event := must(s.Admin.Events(ctx, space.ID))(t)[0]; event.Actor != helper.Name || event.Message != "Entered without an invitation" {
		t.Errorf("the owner sees %+v", event)
	}
	s.Admin.CLI(t, "role", "set", role, "spaces.manage")
	awaitEnd()
	_, err := helper.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindFiles})
	wantRefusal(t, err, 403, "only its owner")
	wantRefusal(t, helper.ShareSpace(ctx, space.ID, wire.Guest{Kind: wire.UserGuest, Name: helper.Name, Level: wire.ToUse}), 403)
}

func TestNobodyGrantsMoreThanTheyHold(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), sharedServer(t)
	clerk, own := newHolder(t, s, "users.manage")
	stronger := unique("role")
	check(t, s.Admin.SetRole(ctx, stronger, "settings.manage"))

	wantRefusal(t, clerk.SetRole(ctx, own, "users.manage", "spaces.enter"), 403, "enter other people's spaces")
	wantRefusal(t, clerk.SetRole(ctx, stronger), 403)
	wantRefusal(t, clerk.DeleteRole(ctx, stronger), 403)
	wantRefusal(t, clerk.AddMember(ctx, newGroup(t, clerk), "admin"), 403)
	_, err := clerk.CreateUser(ctx, wire.NewUser{Username: unique("u"), Email: unique("u") + "@example.com", Password: clerk.Password, Role: stronger})
	wantRefusal(t, err, 403)
	_, err = clerk.CreateToken(ctx, wire.NewToken{Name: "theirs", User: "admin"})
	wantRefusal(t, err, 403)

	check(t, clerk.SetRole(ctx, unique("role"), "users.manage"))
	wantRefusal(t, s.Admin.SetRole(ctx, "member", "users.manage"), 409, "built in")
	wantRefusal(t, s.Admin.SetRole(ctx, stronger, "fly"), 422, `no permission "fly"`)
	wantRefusal(t, s.Admin.DeleteRole(ctx, own), 409, clerk.Name)
}

func TestAnAuthorBorrowsNoPowerFromTemplates(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), sharedServer(t)
	author, risky := s.NewUser(t, "author"), unique("t")
	save := func(name, hcl string, draft bool) error {
		_, err := author.Import(ctx, name, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: hcl}}, Draft: draft})
		return err
	}
	wantRefusal(t, save(risky, rawTemplate("", ""), false), 403, "save a draft")
	check(t, save(risky, rawTemplate("", ""), true))
	_, err := author.Publish(ctx, risky, 1)
	wantRefusal(t, err, 403)
	_, err = author.Create(ctx, wire.NewSpace{Name: "mine", Template: risky, Version: 1}, client.NoWait)
	wantRefusal(t, err, 403, "needs an admin's consent")

	must(s.Admin.Publish(ctx, risky, 1))(t)
	must(s.Admin.OpenTemplate(ctx, risky))(t)
	wantRefusal(t, save(risky, rawTemplate("# changed", ""), true), 403, "reach beyond")
	wantRefusal(t, author.SetGlobal(ctx, risky, "path", "/"), 403, "reach beyond")

	trusted := author.NewTemplate(t, containerTemplate)
	must(s.Admin.Grant(ctx, trusted, "key", wire.ForVolumes))(t)
	wantRefusal(t, save(trusted, containerTemplate+"# changed", false), 403, "granted secrets")
}

func TestGroupsDecideWhoSeesTemplatesAndVolumes(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	ctx, s := t.Context(), sharedServer(t)
	member, team, volume := s.NewUser(t, "member"), newGroup(t, s.Admin), unique("datasets")
	spec := "volume \"any\" {\ntype = \"csi\"\nplugin_id = \"yurt-dir\"\ncapacity_min = \"1GiB\"\n}"
	must(s.Admin.CreateVolume(ctx, wire.NewVolume{Name: volume, Spec: spec}, client.UntilSettled))(t)
	template := s.Admin.NewTemplate(t, mounting(volume))
	must(s.Admin.OpenTemplate(ctx, template))(t)
	create := func() error {
		space, err := member.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Start: new(false)}, client.NoWait)
		if err == nil {
			member.discard(t, space.ID)
		}
		return err
	}
	wantSeen := func(want bool) {
		t.Helper()
		lists := member.CLI(t, "template", "list") + member.CLI(t, "volume", "list")
		if strings.Contains(lists, template) != want || strings.Contains(lists, volume) != want {
			t.Errorf("%s and %s should be listed: %v\n%s", template, volume, want, lists)
		}
	}

	s.Admin.CLI(t, "group", "restrict", team, "--volume", volume)
	_, err := member.Volume(ctx, volume)
	wantRefusal(t, err, 404)
	wantRefusal(t, create(), 403, volume, "not meant for")
	s.Admin.CLI(t, "group", "restrict", team, "--template", template)
	wantRefusal(t, create(), 404, "there is no template")
	wantSeen(false)
	wantRefusal(t, s.Admin.DeleteGroup(ctx, team), 409, template)

	check(t, s.Admin.AddMember(ctx, team, member.Name))
	wantSeen(true)
	check(t, create())
}

func TestBrowserManagesGroupsRolesAndGuests(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	owner, guest, team, role := s.NewUser(t, "admin"), s.NewUser(t, "member"), unique("org/team"), unique("role")
	space := owner.NewSpace(t, owner.NewTemplate(t, rawTemplate("", "")))
	b := signedIn(t, owner)

	b.Visit("/groups")
	b.Fill("Name", team)
	b.Press("Create group")
	b.Fill("New member of "+team, guest.Name)
	b.Press("Add to " + team)
	b.See("main", guest.Name)
	b.Audit("groups")

	b.Visit("/roles")
	b.Fill("Name", role)
	b.Press("Save role")
	b.See(".flash", "role is saved")
	b.Visit("/roles?search=" + role)
	b.See("table", role)
	b.Audit("roles")

	b.Visit("/spaces/" + space.ID + "/sharing")
	b.See("main", "git key")
	b.Fill("With", "group")
	b.Fill("Name", team)
	b.Press("Share")
	b.See("table", team)
	b.Audit("sharing")

	theirs := signedIn(t, guest)
	theirs.See("table", space.Name)
	must(owner.Edit(t.Context(), space.ID, wire.SpaceEdit{Description: new("seen live")}))(t)
	theirs.See("table", "seen live")
	theirs.Visit("/spaces/" + space.ID + "/details")
	theirs.Audit("guest")
	check(t, owner.UnshareSpace(t.Context(), space.ID, wire.GroupGuest, team))
	theirs.See("h1", "Spaces")
}
