package accounts

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

var home = Origin{Address: "192.0.2.1", Browser: "test"}

type fixture struct {
	*Service
	t     *testing.T
	codes TOTP
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	db, hub := must(model.Open(t.Context(), pgtest.Location(t)))(t), &live.Hub{}
	t.Cleanup(db.Close)
	s := New(db, hub)
	db.OnChange(hub.Publish)
	return fixture{s, t, TOTP{s, func(purpose string) ed25519.PrivateKey {
		seed := sha256.Sum256([]byte(purpose))
		return ed25519.NewKeyFromSeed(seed[:])
	}}}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		want(t, "a step that must succeed", err, nil)
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func want(t *testing.T, what string, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("%s: got %v, want %v", what, err, kind)
	}
}

func (f fixture) open(link wire.SignInLink) (Credential, error) {
	return f.UseLink(f.t.Context(), must(url.Parse(link.URL))(f.t).Query().Get("token"), home)
}

// join invites someone, and returns them signed in.
func (f fixture) join(name string, role model.Role) model.Actor {
	ctx := f.t.Context()
	link := must(f.Invite(ctx, model.System, wire.Invitation{Username: name, Email: name + "@example.com", Role: string(role)}, ""))(f.t)
	return must(f.Authenticate(ctx, model.Session, must(f.open(link))(f.t).Secret))(f.t)
}

func (f fixture) withToken(who model.Actor, request wire.NewToken) model.Actor {
	request.Name = "test"
	token := must(f.CreateToken(f.t.Context(), who, request))(f.t)
	return must(f.Authenticate(f.t.Context(), model.APIToken, token.Secret))(f.t)
}

// enrol turns on one-time codes, and returns the key, the code that it used and the recovery codes.
func (f fixture) enrol(who model.Actor) (secret, used string, recovery []string) {
	secret = must(f.codes.Begin(f.t.Context(), who))(f.t).Secret
	used = must(totp.GenerateCode(secret, time.Now()))(f.t)
	return secret, used, must(f.codes.Confirm(f.t.Context(), who, wire.TOTPConfirmation{Code: used}))(f.t).Codes
}

// challenge opens a reset link of the user ana.
func (f fixture) challenge() string {
	f.t.Helper()
	credential := must(f.open(must(f.ResetPassword(f.t.Context(), model.System, "ana", ""))(f.t)))(f.t)
	want(f.t, "a challenge used as a session", errOf(f.Authenticate(f.t.Context(), model.Session, credential.Secret)), model.ErrSignedOut)
	return credential.Secret
}

func TestOneAdminSurvivesARace(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	must(f.CreateUser(ctx, model.System, wire.NewUser{Username: "robot", Role: "admin", Service: true}))(t)
	errs := make([]error, 20)
	for i := range errs {
		f.join(fmt.Sprint("admin", i), model.Admin)
	}
	var racers sync.WaitGroup
	for i := range errs {
		racers.Go(func() {
			switch name := fmt.Sprint("admin", i); i % 3 {
			case 0:
				errs[i] = f.DeleteUser(ctx, model.System, name)
			case 1:
				_, errs[i] = f.EditUser(ctx, model.System, name, wire.UserEdit{Role: new("member")})
			default:
				_, errs[i] = f.EditUser(ctx, model.System, name, wire.UserEdit{Suspended: new(true)})
			}
		})
	}
	racers.Wait()
	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) != 1 || !errors.Is(errs[0], model.ErrConflict) {
		t.Fatalf("got the refusals %v, want one conflict", errs)
	}
	last := must(f.db.Read(ctx).FirstAdmin())(t).Username
	want(t, "delete", f.DeleteUser(ctx, model.System, last), model.ErrConflict)
	want(t, "demote", errOf(f.EditUser(ctx, model.System, last, wire.UserEdit{Role: new("member")})), model.ErrConflict)
	want(t, "suspend", errOf(f.EditUser(ctx, model.System, last, wire.UserEdit{Suspended: new(true)})), model.ErrConflict)
}

func TestNobodyReachesAboveTheirPower(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	boss, clerk := f.join("boss", model.Admin), f.join("clerk", model.Member)
	clerk.Permissions = model.SetOf(access.ManageUsers)
	f.join("ana", model.Member)
	scoped := f.withToken(boss, wire.NewToken{Scopes: []string{"admin"}})
	for what, err := range map[string]error{
		"invite":             errOf(f.Invite(ctx, clerk, wire.Invitation{Username: "b", Email: "b@example.com", Role: "auditor"}, "")),
		"create":             errOf(f.CreateUser(ctx, clerk, wire.NewUser{Username: "b", Role: "admin", Service: true})),
		"promote":            errOf(f.EditUser(ctx, clerk, "clerk", wire.UserEdit{Role: new("admin")})),
		"edit":               errOf(f.EditUser(ctx, clerk, "boss", wire.UserEdit{Email: new("b@example.com")})),
		"reset":              errOf(f.ResetPassword(ctx, clerk, "BOSS@example.com", "")),
		"mint":               errOf(f.CreateToken(ctx, clerk, wire.NewToken{Name: "t", User: "boss"})),
		"revoke":             f.Revoke(ctx, clerk, "boss", boss.TokenID),
		"delete":             f.DeleteUser(ctx, clerk, "boss"),
		"widen a token":      errOf(f.CreateToken(ctx, scoped, wire.NewToken{Name: "t"})),
		"reset by a token":   errOf(f.ResetPassword(ctx, scoped, "boss", "")),
		"password by token":  f.SetPassword(ctx, scoped, wire.NewPassword{New: "long enough"}),
		"codes by the token": errOf(f.codes.Begin(ctx, scoped)),
	} {
		want(t, what, err, model.ErrForbidden)
	}
	link := must(f.ResetPassword(ctx, clerk, "ana", ""))(t)
	must(f.EditUser(ctx, boss, "ana", wire.UserEdit{Role: new("admin")}))(t)
	want(t, "a link from before a promotion", errOf(f.open(link)), model.ErrSignedOut)
}

func TestACodeWorksOnceAndALinkDoesNotSkipIt(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	secret, used, recovery := f.enrol(f.join("ana", model.Member))
	next := must(totp.GenerateCode(secret, time.Now().Add(codePeriod*time.Second)))(t)
	for i, attempt := range []struct {
		code string
		good bool
	}{
		{used, false}, {next[:3] + " " + next[3:], true}, {next, false},
		{strings.ToUpper(recovery[0]) + "\n", true}, {recovery[0], false}, {"", false},
	} {
		if session, err := f.codes.Answer(ctx, f.challenge(), attempt.code, home); (err == nil) != attempt.good || attempt.good && session.Kind != model.Session {
			t.Errorf("attempt %d, %q: got %q and %v, want success to be %t", i, attempt.code, session.Kind, err, attempt.good)
		}
	}

	f.PasswordsOff = true
	must(f.EditUser(ctx, model.System, "ana", wire.UserEdit{Suspended: new(true)}))(t)
	want(t, "a reset with passwords off", errOf(f.ResetPassword(ctx, model.System, "ana", "")), errPasswordsOff)
	link := must(f.Recover(ctx, "ana", ""))(t)
	must(f.Authenticate(ctx, model.Session, must(f.open(link))(t).Secret))(t)
	want(t, "a link's second use", errOf(f.open(link)), model.ErrSignedOut)
}

func TestGuessingCodesLocksNobodyOut(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	secret, used, recovery := f.enrol(f.join("ana", model.Member))
	guess := func(address string) (err error) {
		challenge := f.challenge()
		for range 2 * codesPerAccount {
			_, err = f.codes.Answer(ctx, challenge, used, Origin{Address: address})
		}
		return err
	}
	want(t, "guesses from one address", guess("192.0.2.7"), model.ErrTooMany)
	next := must(totp.GenerateCode(secret, time.Now().Add(codePeriod*time.Second)))(t)
	must(f.codes.Answer(ctx, f.challenge(), next, home))(t)

	want(t, "guesses from a second", guess("192.0.2.8"), model.ErrTooMany)
	want(t, "the first guess from a third", errOf(f.codes.Answer(ctx, f.challenge(), used, Origin{Address: "192.0.2.9"})), model.ErrTooMany)
	must(f.codes.Answer(ctx, f.challenge(), recovery[0], home))(t)
}

func TestStreamsEndWithAnyLossOfRights(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	edit := func(edit wire.UserEdit) func(model.Actor) error {
		return func(who model.Actor) error { return errOf(f.EditUser(ctx, model.System, who.Name, edit)) }
	}
	for name, lose := range map[string]func(model.Actor) error{
		"suspended": edit(wire.UserEdit{Suspended: new(true)}),
		"demoted":   edit(wire.UserEdit{Role: new("member")}),
		"deleted":   func(who model.Actor) error { return f.DeleteUser(ctx, model.System, who.Name) },
		"revoked":   func(who model.Actor) error { return f.Revoke(ctx, model.System, who.Name, who.TokenID) },
		"regrouped": func(who model.Actor) error {
			return f.db.Change(ctx, model.System, func(tx *model.Tx) error { return tx.SetGroups(who.UserID, []string{"other"}) })
		},
	} {
		who := f.withToken(f.join(name, model.Auditor), wire.NewToken{Scopes: []string{"read"}})
		stream, cancel := f.WhileValid(ctx, who)
		if f.validFor(ctx, who) <= 0 {
			t.Fatalf("%s: the credential is no good to begin with", name)
		}
		want(t, name, lose(who), nil)
		select {
		case <-stream.Done():
		case <-time.After(recheck / 2):
			t.Errorf("%s: the stream is still open", name)
		}
		cancel()
	}
}

func TestATokenRecordsItsUseAndOutlastsNoMaker(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	brief := f.withToken(f.join("ana", model.Member), wire.NewToken{ExpiresIn: "1h"})
	await.Until(t, "the use is recorded", func() error {
		if must(f.Tokens(ctx, brief, ""))(t)[0].LastUsedAt == nil {
			return errors.New("not yet")
		}
		return nil
	})
	for _, lifetime := range []string{"", "off", "30d"} {
		made := must(f.CreateToken(ctx, brief, wire.NewToken{Name: "t", ExpiresIn: lifetime}))(t)
		if made.ExpiresAt == nil || time.Until(*made.ExpiresAt) > time.Hour {
			t.Errorf("asked for %q, a token of an hour made one that ends at %v", lifetime, made.ExpiresAt)
		}
	}
}

func TestAServiceAccountHasOnlyTokens(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	must(f.CreateUser(ctx, model.System, wire.NewUser{Username: "ci", Service: true}))(t)
	robot := f.withToken(model.System, wire.NewToken{User: "CI"})
	want(t, "a password", f.SetPassword(ctx, robot, wire.NewPassword{New: "long enough"}), model.ErrForbidden)
	want(t, "a link", errOf(f.NewLink(ctx, "ci", "")), model.ErrForbidden)
	want(t, "a session", errOf(f.StartSession(ctx, &model.User{ID: robot.UserID}, "", "")), model.ErrForbidden)
}
