package e2e

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/pquerna/otp/totp"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

func TestSuspensionStopsEverythingAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, admin, me := t.Context(), s.Admin, s.NewUser(t, "admin")
	space := must(me.Create(ctx, wire.NewSpace{Name: "s", Template: me.NewTemplate(t, rawTemplate("", ""))}, client.UntilSettled))(t)
	must(me.EditSchedule(ctx, space.ID, wire.ScheduleEdit{StartAt: new("daily 09:00")}))(t)
	command := inBackground(t, me.Command(t, "exec", space.Name, "--", "/bin/sh", "-c", "echo ready; sleep 600"))
	command.Expect(t, "ready")

	admin.CLI(t, "user", "suspend", strings.ToUpper(me.Name))
	if command.Code() == 0 {
		t.Error("a command that was cut off reports success")
	}
	_, err := me.Me(ctx)
	wantRefusal(t, err, 401, "suspended")
	if next := admin.Await(t, space.ID, wire.Stopped, "suspended").NextStart; !next.IsZero() {
		t.Errorf("the space is still to start at %v", next)
	}
	_, err = admin.Start(ctx, space.ID, client.NoWait)
	wantRefusal(t, err, 403, "is suspended")
	wantExit(t, admin.Command(t, "user", "delete", me.Name, "--yes"), 1, "still owns spaces")

	admin.CLI(t, "user", "reinstate", me.Name)
	if started := must(me.Start(ctx, space.ID, client.UntilSettled))(t); started.State != wire.Running || started.NextStart.IsZero() {
		t.Errorf("after reinstatement the space is %s, and next starts at %v", started.State, started.NextStart)
	}
	must(me.Delete(ctx, space.ID, client.UntilSettled))(t)
	admin.CLI(t, "user", "delete", me.Name, "--yes")
	_, err = admin.User(ctx, me.Name)
	wantRefusal(t, err, 404)
}

func TestCLIServiceAccountWithAScopedToken(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, admin, name := t.Context(), s.Admin, unique("ci")
	admin.CLI(t, "user", "create", name, "--service", "--max-spaces", "2")
	admin.CLI(t, "user", "edit", name, "--role", "admin")
	wantExit(t, admin.Command(t, "user", "edit", name, "--role", "king"), 1, "no role")
	wantExit(t, admin.Command(t, "token", "create", "t", "--user", name, "--scope", "all"), 1, "not one of")
	token := admin.CLI(t, "token", "create", "report", "--user", name, "--scope", "read", "--expires-in", "1d")
	robot := &client.Client{URL: s.URL, Token: strings.TrimSpace(token)}
	must(robot.Users(ctx))(t)
	wantRefusal(t, robot.DeleteUser(ctx, name), 403, "scope")
	await.Until(t, "the token has a last use and an end", func() error {
		if listed := admin.CLI(t, "token", "list", "--user", name); !strings.Contains(listed, "read") || strings.Contains(listed, "never") {
			return errors.New(listed)
		}
		return nil
	})
	admin.CLI(t, "token", "revoke", "report", "--user", name)
	_, err := robot.Me(ctx)
	wantRefusal(t, err, 401)
}

func TestCLIOneTimeCodes(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "member")
	code := must(totp.GenerateCode(me.CLI(t, "user", "totp", "begin"), time.Now()))(t)
	wantExit(t, withInput(me.Command(t, "user", "totp", "confirm", code), "wrong\n"), 1, "not your password")
	recovery := strings.Fields(wantExit(t, withInput(me.Command(t, "user", "totp", "confirm", code), me.Password+"\n"), 0).Stdout)
	wantExit(t, me.Command(t, "user", "totp", "begin"), 1, "on already")
	wantExit(t, me.Command(t, "user", "totp", "disable", code), 1, "has been used")
	me.CLI(t, "user", "totp", "disable", recovery[0])
	if must(me.Me(t.Context()))(t).HasTOTP {
		t.Error("one-time codes are still on")
	}
}

func TestBrowserInvitationCodesAndRecovery(t *testing.T) {
	t.Parallel()
	s, name := sharedServer(t), unique("new")
	b := openBrowser(t, s)
	b.Tolerate("422")
	open := func(link string) { b.Visit(strings.TrimPrefix(link, s.URL)) }
	read := func(selector string) string {
		return inPage[string](b, "reading "+selector, `(selector) => document.querySelector(selector).textContent`, selector)
	}
	b.Do(chromedp.Navigate("data:text/html,<a href='" + s.AdminCommand(t, "link") + "'>In a chat</a>"))
	b.Press("In a chat")
	b.See("h1", "Sign in with this link?")
	b.Audit("link")
	b.Press("Sign in")
	b.See("nav", "Users")
	b.Visit("/users")
	b.Fill("Username", name)
	b.Fill("E-mail", name+"@example.com")
	b.Press("Add user")
	invitation := read(".notice .command code")
	b.Visit("/users/" + name)
	b.Audit("user")

	open(invitation)
	b.Fill("New password", "my own password")
	b.Press("Set password")
	b.See(".flash", "password is set")
	b.Press("Turn on codes")
	b.See("h2", "authenticator app")
	b.Audit("totp")
	b.Fill("Code", must(totp.GenerateCode(read(".card .command code"), time.Now()))(t))
	b.Fill("Current password", "my own password")
	b.Press("Confirm")
	recovery := strings.Fields(read("pre.code"))
	b.Press("I have saved them")
	b.See("td", "This one")
	b.Audit("account-with-codes")

	b.Press("Sign out")
	b.SignIn(name, "my own password")
	b.Fill("Code", "not a code")
	b.Press("Sign in")
	b.See(".fault", "Code is wrong")
	b.Fill("Code", recovery[0])
	b.Press("Sign in")
	b.See("h1", "Spaces")

	b.Visit("/account") // a live page would leave for the sign-in by itself, and race the next visit
	open(strings.TrimSpace(s.Admin.CLI(t, "user", "reset", name)))
	b.See("h1", "Enter your code")
	open(s.AdminCommand(t, "recover", name))
	b.See(".notice", "no password yet")

	me := &user{Client: &client.Client{URL: s.URL, Token: must(s.Admin.CreateToken(t.Context(), wire.NewToken{Name: "t", User: name}))(t).Secret}}
	wantText(t, me.CLI(t, "user", "sessions", "list"), "127.0.0.1", "Chrome")
	me.CLI(t, "user", "sessions", "revoke", must(me.Sessions(t.Context()))(t)[0].ID)
	b.Visit("/account")
	b.See("h1", "Sign in")
}
