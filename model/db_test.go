package model

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/pgtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openWithSpace returns a new database, at an awkward path, that holds one space.
func openWithSpace(t *testing.T) (db *DB, path string, space *Space) {
	t.Helper()
	if path = filepath.Join(t.TempDir(), "a b?c#%.db"); pgtest.Chosen() {
		path = pgtest.URL(t)
	}
	db, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(db.Close)
	space = &Space{ID: "s", OwnerID: new("u"), Name: "api", TemplateID: "t", Version: 1, Variables: wire.Values{}}
	check(t, db.Change(t.Context(), System, func(tx *Tx) error {
		return errors.Join(
			tx.AddUser(&User{ID: "u", Username: "user", Role: Member}),
			tx.SaveTemplate(&Template{ID: "t", Name: "go"}),
			tx.AddVersion(&TemplateVersion{ID: "v", TemplateID: "t", Number: 1, Files: map[string]string{}}),
			tx.AddSpace(space))
	}))
	return db, path, space
}

func TestTheSQLiteFileIsPrivate(t *testing.T) {
	t.Setenv("YURT_TEST_DATABASE", "sqlite")
	_, path, _ := openWithSpace(t)
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(path + suffix); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
			t.Errorf("%s: %v, %v", path+suffix, info, err)
		}
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	db, path, _ := openWithSpace(t)
	check(t, db.writer.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)").Error)
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "a newer Yurt") {
		t.Errorf("got %v", err)
	}
}

func TestASaveNeverOverwritesWhatItHasNotSeen(t *testing.T) {
	db, _, space := openWithSpace(t)
	older := *space
	space.Want(WantDeleted)
	check(t, db.Change(t.Context(), System, func(tx *Tx) error { return tx.SaveSpace(space) }))

	announced := false
	db.OnChange(func(Changed) { announced = true })
	err := db.Change(t.Context(), Observer, func(tx *Tx) error { return tx.SaveSpace(&older) })
	stored, _ := db.Read(t.Context()).Space("s")
	if !errors.Is(err, ErrStale) || stored.Wanted != WantDeleted || announced {
		t.Errorf("got %v; the space is wanted %s; announced: %v", err, stored.Wanted, announced)
	}
}

func TestATimelineKeepsItsNewestEvents(t *testing.T) {
	db, _, space := openWithSpace(t)
	check(t, db.Change(t.Context(), System, func(tx *Tx) (err error) {
		for i := 0; i < TimelineLength+3 && err == nil; i++ {
			err = tx.Note(space, wire.Notice, fmt.Sprint(i))
		}
		return err
	}))
	events, err := db.Read(t.Context()).Events("s", 2*TimelineLength)
	check(t, err)
	if len(events) != TimelineLength || events[len(events)-1].Message != "3" {
		t.Errorf("got %d events, the oldest %+v", len(events), events[len(events)-1])
	}
}

func TestAMemoNeverOutlivesAChange(t *testing.T) {
	db, _, space := openWithSpace(t)
	memo := NewMemo[string, string](db, 1, SpaceChanged)
	rename := func(name string) {
		space.Name = name
		check(t, db.Change(t.Context(), System, func(tx *Tx) error { return tx.SaveSpace(space) }))
	}
	name := func(afterReading func()) string {
		name, err := memo.Get(t.Context(), "s", func() (string, error) {
			stored, err := db.Read(t.Context()).Space("s")
			afterReading()
			return stored.Name, err
		})
		check(t, err)
		return name
	}
	name(func() { rename("during") })
	if got := name(func() {}); got != "during" {
		t.Errorf("after a change during a read, got %q", got)
	}
	rename("after")
	if got := name(func() {}); got != "after" {
		t.Errorf("after a change, got %q", got)
	}
}
