package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// audited makes a change, and returns its entries as lines, oldest first.
func audited(t *testing.T, db *DB, who Actor, change func(*Tx) error) string {
	t.Helper()
	before, err := db.Read(t.Context()).AuditEntries(AuditFilter{Limit: 1000})
	check(t, err)
	check(t, db.Change(t.Context(), who, change))
	after, err := db.Read(t.Context()).AuditEntries(AuditFilter{Limit: 1000})
	check(t, err)
	var lines []string
	for _, entry := range slices.Backward(after[:len(after)-len(before)]) {
		lines = append(lines, fmt.Sprint(entry.Action, " ", entry.Subject, " ", entry.Changes))
	}
	return strings.Join(lines, "\n")
}

func TestEachWriteIsAuditedByItsNetEffect(t *testing.T) {
	db, _, space := openWithSpace(t)
	edit := func(edit func()) func(*Tx) error { return func(tx *Tx) error { edit(); return tx.SaveSpace(space) } }
	global := func(value string) func(*Tx) error {
		return func(tx *Tx) error { return tx.SetGlobal(Global{TemplateID: new("t"), Name: "region", Value: value}) }
	}
	secret := func(sealed string) func(*Tx) error {
		return func(tx *Tx) error { return tx.SetSecret(Secret{Name: "key", Sealed: sealed}) }
	}
	suspended := func(is bool) func(*Tx) error {
		return func(tx *Tx) error { return tx.SaveUser(&User{ID: "u", Username: "user", Role: Member, Suspended: is}) }
	}
	groups := func(names ...string) func(*Tx) error { return func(tx *Tx) error { return tx.SetGroups("u", names) } }
	idle := func(after *time.Duration) func(*Tx) error {
		return func(tx *Tx) error { space.Schedule.ChosenIdle = after; return tx.SaveSchedule(space) }
	}
	quota := func(tx *Tx) error { return tx.SetQuotaRule(&QuotaRule{Limits: wire.QuotaLimits{Spaces: new(3)}}) }
	for _, step := range []struct {
		change func(*Tx) error
		want   string
	}{
		{edit(func() { space.Name, space.Protected = "web", true }), "space.update web@user [name: api → web protected: false → true]"},
		{edit(func() { space.Want(WantRunning) }), "space.start web@user [run: 0 → 1 wanted: running]"},
		{edit(func() { space.Want(WantRunning) }), "space.restart web@user [run: 1 → 2]"},
		{edit(func() { space.Node = "bookkeeping" }), ""},
		{idle(new(time.Duration(0))), "schedule.update web@user [chosen_idle: off]"},
		{idle(new(90 * time.Minute)), "schedule.update web@user [chosen_idle: off → 1h30m]"},
		{idle(nil), "schedule.update web@user [chosen_idle: 1h30m → (none)]"},
		{quota, `quota.create default [limits: {"spaces":3}]`},
		{global("eu"), "global.create go / region [name: region template: go value: eu]"},
		{global("eu"), ""},
		{global("https://ana:pw@host"), "global.update go / region [value: eu → https://…@host]"},
		{global(strings.Repeat("x", 5000)), "global.update go / region [value: https://…@host → " + strings.Repeat("x", 1000) + "… (5000 bytes)]"},
		{secret("one"), "secret.create key [name: key sealed: (hidden)]"},
		{secret("two"), "secret.update key [sealed: (hidden)]"},
		{func(tx *Tx) error { return tx.RemoveSecret(nil, "key") }, "secret.delete key [name: key → (none) sealed: (hidden)]"},
		{suspended(true), "user.suspend user [suspended: false → true]"},
		{suspended(false), "user.reinstate user [suspended: true → false]"},
		{groups("ops"), "group.create ops [name: ops]\nmembership.create ops / user [group: ops user: user]"},
		{groups("ops"), ""},
		{groups(), "membership.delete ops / user [group: ops → (none) user: user → (none)]"},
		{func(tx *Tx) error { return tx.AddToken(&Token{ID: "k", UserID: "u", Kind: Session, Hash: "h"}) }, "user.sign_in user [user: user]"},
		{func(tx *Tx) error { return tx.RemoveSignIns("u", "") }, "user.sign_out user [user: user → (none)]"},
	} {
		if got := audited(t, db, System, step.change); got != step.want {
			t.Errorf("got  %s\nwant %s", got, step.want)
		}
	}
	if got := audited(t, db, Observer, edit(func() { space.Want(WantStopped) })); got != "" {
		t.Errorf("the observer left %s", got)
	}
}

func TestAChangeAndItsEntryStandOrFallTogether(t *testing.T) {
	db, _, _ := openWithSpace(t)
	set := func(tx *Tx) error { return tx.SetGlobal(Global{Name: "region", Value: "eu"}) }
	if err := db.Change(t.Context(), System, func(tx *Tx) error { return errors.Join(set(tx), ErrConflict) }); !errors.Is(err, ErrConflict) {
		t.Fatal(err)
	}
	if entries, err := db.Read(t.Context()).AuditEntries(AuditFilter{Action: "global", Limit: 1}); err != nil || len(entries) > 0 {
		t.Errorf("a refused change left %v, %v", entries, err)
	}
	check(t, db.writer.Exec("DROP TABLE audit_entries").Error)
	err := db.Change(t.Context(), System, set)
	if globals, _ := db.Read(t.Context()).Globals(nil); err == nil || len(globals) > 0 {
		t.Errorf("a change that could not be audited left %v, %v", globals, err)
	}
}

func TestAWebhookHearsOfEachStateOnce(t *testing.T) {
	db, _, space := openWithSpace(t)
	check(t, db.Change(t.Context(), System, func(tx *Tx) error { return tx.AddWebhook(&Webhook{ID: "w", Events: []string{"space.*"}}) }))
	for _, state := range []wire.State{wire.Running, wire.Running, wire.Failed} {
		space.State, space.Reason = state, NewID()
		check(t, db.Change(t.Context(), Observer, func(tx *Tx) error { return tx.SaveSpace(space) }))
	}
	check(t, db.Change(t.Context(), Observer, func(tx *Tx) error { return tx.Bury(space) }))
	deliveries, err := db.Read(t.Context()).Deliveries("w", 10)
	check(t, err)
	var events []string
	for _, delivery := range deliveries {
		events = append(events, delivery.Event)
	}
	if want := []string{"space.deleted", "space.failed", "space.running"}; !slices.Equal(events, want) {
		t.Errorf("got %v, want %v", events, want)
	}
	check(t, db.PruneDeliveries(t.Context(), Now().Add(time.Second)))
	if left, err := db.Read(t.Context()).Deliveries("w", 10); err != nil || len(left) > 0 {
		t.Errorf("pruning left %v, %v", left, err)
	}
}
