package model

import (
	"errors"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/pgtest"
)

// withAna runs a test inside one change to a database that holds the user ana.
func withAna(t *testing.T, test func(*Tx, *User) error) {
	db, err := Open(t.Context(), pgtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ana := &User{ID: NewID(), Username: "ana", Role: Member}
	if err := db.Change(t.Context(), System, func(tx *Tx) error { return errors.Join(tx.AddUser(ana), test(tx, ana)) }); err != nil {
		t.Fatal(err)
	}
}

func TestOwnLimitWinsThenTheHighestGroupThenTheDefault(t *testing.T) {
	withAna(t, func(tx *Tx, ana *User) error {
		err := errors.Join(tx.SetGroups(ana.ID, []string{"a", "b"}),
			tx.SetQuotaRule(&QuotaRule{UserID: &ana.ID, Limits: wire.QuotaLimits{Spaces: new(0)}}),
			tx.SetQuotaRule(&QuotaRule{Limits: wire.QuotaLimits{Storage: new(1)}}), // replaced by the next
			tx.SetQuotaRule(&QuotaRule{Limits: wire.QuotaLimits{Spaces: new(9), Running: new(9), Memory: new(9)}}))
		for name, limits := range map[string]wire.QuotaLimits{
			"a": {Spaces: new(5), Running: new(3), CPU: new(1)}, "b": {Running: new(2), CPU: new(4)}, "others": {Storage: new(1)},
		} {
			group, _ := tx.EnsureGroup(name)
			err = errors.Join(err, tx.SetQuotaRule(&QuotaRule{GroupID: &group.ID, Limits: limits}))
		}
		quota, readErr := tx.QuotaOf(ana)
		want := map[string]string{"spaces": "0,user ana", "running": "3,group a", "cpu": "4 MHz,group b", "memory": "9 MiB,default", "storage": ","}
		for _, resource := range wire.Resources {
			if got := resource.LimitText(quota.Limits) + "," + quota.SetBy[resource.Name]; got != want[resource.Name] {
				t.Errorf("%s: got %q, want %q", resource.Name, got, want[resource.Name])
			}
		}
		return errors.Join(err, readErr)
	})
}

func TestASuspendedOwnersSpaceGetsNoReservation(t *testing.T) {
	withAna(t, func(tx *Tx, ana *User) error {
		ana.Suspended = true
		if err := tx.SaveUser(ana); err != nil {
			return err
		}
		if err := tx.Reserve(&Space{ID: "s", OwnerID: &ana.ID, Wanted: WantRunning}); !errors.Is(err, ErrForbidden) {
			t.Errorf("got %v, want ErrForbidden", err)
		}
		return nil
	})
}

func TestAnExpiredCreateKeyCanBeUsedAgain(t *testing.T) {
	withAna(t, func(tx *Tx, ana *User) error {
		if err := tx.AddCreateKey(&CreateKey{UserID: ana.ID, Name: "k", ExpiresAt: Now().Add(-time.Second)}); err != nil {
			return err
		}
		if _, err := tx.CreateKey(ana.ID, "k"); !errors.Is(err, ErrNotFound) {
			t.Errorf("an expired key gives %v, want ErrNotFound", err)
		}
		return tx.AddCreateKey(&CreateKey{UserID: ana.ID, Name: "k", ExpiresAt: Now().Add(time.Hour)})
	})
}
