package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

func backedUp(t testing.TB, a Admin) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "backup")
	_, err := a.Backup(t.Context(), file)
	succeed(t, err)
	return file
}

func TestABackupHoldsEverything(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, empty func() Admin) {
		a := restored(t, empty(), oldestFixture)
		agent := bytes.Repeat([]byte{0, 0xff, '\\'}, 1000)
		_, err := a.sql(t).Exec("INSERT INTO agent_archives VALUES ('sum', $1, $2)", agent, model.Now())
		succeed(t, err)
		file := backedUp(t, a)

		again := restored(t, emptyFolder(t), file)
		wantPrivate(t, file, again.DataDir, dataDir(again.DataDir).keyFile(), dataDir(again.DataDir).database())
		wantSameData(t, asLeft(t, oldestFixture), again)
		wantUsable(t, again)
		if got := query(t, again.sql(t), "SELECT gzipped FROM agent_archives"); !slices.Equal(got, []string{fmt.Sprintf("%d", agent)}) {
			t.Errorf("the agent reads %q", got)
		}
	})
}

func TestABackupBeforeAnUpgradeMigratesNothing(t *testing.T) {
	a := asLeft(t, oldestFixture)
	for _, holder := range []Admin{a, asLeft(t, backedUp(t, a))} {
		if got := query(t, holder.sql(t), schemaQuery); got[0] != "14" {
			t.Errorf("got schema %v", got)
		}
	}
}

func TestABackupIsOfOneMoment(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, empty func() Admin) {
		a := restored(t, empty(), oldestFixture)
		db := a.open(t)
		ctx, stop := context.WithCancel(t.Context())
		var writer errgroup.Group
		writer.Go(func() (err error) {
			for i := 0; ctx.Err() == nil && err == nil; i++ {
				name := fmt.Sprint("pair-", i)
				err = db.Change(t.Context(), model.System, func(tx *model.Tx) error {
					return errors.Join(tx.SetGlobal(model.Global{Name: name}), tx.AddUser(&model.User{ID: name, Username: name}))
				})
			}
			return err
		})
		file := backedUp(t, a)
		stop()
		succeed(t, writer.Wait())
		copied := asLeft(t, file).sql(t)
		globals := query(t, copied, "SELECT name FROM globals WHERE name LIKE 'pair-%'")
		if users := query(t, copied, "SELECT id FROM users WHERE id LIKE 'pair-%'"); !slices.Equal(globals, users) {
			t.Errorf("it has %d globals and %d users, which were added in pairs", len(globals), len(users))
		}
	})
}

func TestABackupReplacesOnlyABackupAndOnlyWithAWholeOne(t *testing.T) {
	a := asLeft(t, oldestFixture)
	dir, file := dataDir(a.DataDir), backedUp(t, a)
	for _, precious := range []string{dir.database(), dir.keyFile(), a.DataDir} {
		_, err := a.Backup(t.Context(), precious)
		wantRefused(t, err, "is not a Yurt backup")
	}
	succeed(t, os.Chmod(file, 0o644))
	_, err := a.Backup(t.Context(), file)
	succeed(t, err)
	wantPrivate(t, file)

	older := content(t, file)
	a.exec(t, "DROP TABLE webhooks")
	_, err = a.Backup(t.Context(), file)
	wantRefused(t, err, "copying table webhooks")
	succeed(t, os.WriteFile(dir.keyFile(), make([]byte, 32), 0o600))
	_, err = a.Backup(t.Context(), file)
	wantRefused(t, err, "another secret key")
	succeed(t, os.Remove(dir.keyFile()))
	_, err = a.Backup(t.Context(), file)
	wantRefused(t, err, "key is missing")
	if names := namesIn(filepath.Dir(file)); !bytes.Equal(older, content(t, file)) || len(names) != 1 {
		t.Errorf("failed backups changed the older one, or left something: %v", names)
	}
}

func TestABadBackupIsRefusedAndLeavesNothing(t *testing.T) {
	whole := content(t, oldestFixture)
	flipped := func(at int) []byte { return slices.Concat(whole[:at], []byte{^whole[at]}, whole[at+1:]) }
	repacked := func(edit func(Admin)) []byte {
		a := asLeft(t, oldestFixture)
		edit(a)
		succeed(t, dataDir(a.DataDir).pack(filepath.Join(a.DataDir, "packed")))
		return content(t, filepath.Join(a.DataDir, "packed"))
	}
	holding := func(name string, size int) func(Admin) {
		return func(a Admin) { succeed(t, os.WriteFile(filepath.Join(a.DataDir, name), make([]byte, size), 0o600)) }
	}
	newer := func(a Admin) { a.exec(t, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)") }
	cases := map[string]struct {
		content []byte
		want    string
	}{
		"empty":                {nil, "is not a Yurt backup"},
		"a bare database":      {[]byte("SQLite format 3\x00"), "is not a Yurt backup"},
		"half":                 {whole[:len(whole)/2], "damaged or cut short"},
		"less its last byte":   {whole[:len(whole)-1], "damaged or cut short"},
		"changed in the midst": {flipped(len(whole) / 2), "damaged or cut short"},
		"a wrong checksum":     {flipped(len(whole) - 6), "damaged or cut short"},
		"no database in it":    {repacked(holding(databaseName, 0)), "is not a Yurt backup"},
		"another key in it":    {repacked(holding(keyName, 32)), "another secret key"},
		"of a newer Yurt":      {repacked(newer), "a newer Yurt"},
	}
	onEachDatabase(t, func(t *testing.T, empty func() Admin) {
		a, file, scratch := empty(), filepath.Join(t.TempDir(), "bad"), t.TempDir()
		t.Setenv("TMPDIR", scratch)
		for name, tc := range cases {
			succeed(t, os.WriteFile(file, tc.content, 0o600))
			wantRefused(t, a.Restore(t.Context(), file, RestoreOptions{}), file, tc.want)
			if _, err := os.Stat(a.DataDir); err == nil || len(namesIn(scratch)) > 0 {
				t.Errorf("%s: it left %v and %v", name, namesIn(a.DataDir), namesIn(scratch))
			}
		}
		if a.Database != "" {
			wantRefused(t, model.RequireInstallation(t.Context(), a.Database), "no Yurt installation")
		}
	})
}

func TestARestoreReplacesNothing(t *testing.T) {
	for _, name := range []string{databaseName, databaseName + "-wal", keyName, "notes.txt"} {
		a := Admin{DataDir: t.TempDir()}
		succeed(t, os.WriteFile(filepath.Join(a.DataDir, name), []byte("precious"), 0o600))
		wantRefused(t, a.Restore(t.Context(), oldestFixture, RestoreOptions{}), "not empty", name)
		if len(namesIn(a.DataDir)) != 1 || string(content(t, filepath.Join(a.DataDir, name))) != "precious" {
			t.Errorf("beside %s, it wrote %v", name, namesIn(a.DataDir))
		}
	}

	homes := asLeft(t, oldestFixture)
	succeed(t, errors.Join(os.Remove(dataDir(homes.DataDir).database()), os.Mkdir(dataDir(homes.DataDir).nomad(), 0o700)))
	wantUsable(t, restored(t, homes, oldestFixture))

	second := emptyFolder(t)
	second.Database = restored(t, Admin{DataDir: t.TempDir(), Database: pgtest.URL(t)}, oldestFixture).Database
	wantRefused(t, second.Restore(t.Context(), oldestFixture, RestoreOptions{}), "not empty")
	if names := namesIn(second.DataDir); names != nil {
		t.Errorf("it left %v", names)
	}
}

func TestARestoreHoldsWhatWasUnderWay(t *testing.T) {
	a := restored(t, emptyFolder(t), oldestFixture)
	a.exec(t, `UPDATE spaces SET owner_id = NULL WHERE name = 'api';
		INSERT INTO throwaways SELECT 't', owner_id, id, NULL, true, created_at, '', created_at, '', false, created_at FROM spaces WHERE name = 'crashed';
		UPDATE spaces SET wanted = 'deleted', state = 'deleting' WHERE name = 'resting';
		INSERT INTO pending_drains VALUES ('node', 1);
		UPDATE rollouts SET state = 'running'; UPDATE rollout_steps SET state = 'working', requested = false`)
	again := restored(t, emptyFolder(t), backedUp(t, a))
	read := again.open(t).Read(t.Context())
	space, err := read.SpaceNamed("ana", "resting")
	succeed(t, err)
	if space.Wanted != model.WantStopped || space.State != wire.Failed || !strings.Contains(space.Reason, "Delete it again") {
		t.Errorf("the space is wanted %s, and is %s: %s", space.Wanted, space.State, space.Reason)
	}
	if busy, err := read.BusyRollouts(); err != nil || len(busy) > 0 {
		t.Errorf("these rollouts go on: %v (%v)", busy, err)
	}
	if drains, err := read.PendingDrains(); err != nil || len(drains) > 0 {
		t.Errorf("these drains go on: %v (%v)", drains, err)
	}
	if throwaway, err := read.Throwaway("t"); err != nil || !throwaway.Kept || throwaway.Ending == "" {
		t.Errorf("the throwaway is %+v (%v)", throwaway, err)
	}
	const counts = "SELECT (SELECT count(*) FROM spaces) - %d, (SELECT count(*) FROM volumes) - %[1]d, (SELECT count(*) FROM tombstones)"
	if got, want := query(t, again.sql(t), fmt.Sprintf(counts, 0)), query(t, a.sql(t), fmt.Sprintf(counts, 1)); !slices.Equal(got, want) {
		t.Errorf("got %v spaces, volumes and tombstones, want %v: the unclaimed space and its volume are only forgotten", got, want)
	}
}

func TestAWrongDatabaseIsNamedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://yurt:hunter2@db/yurt":      "--database must look like",
		"postgres://yurt:hunter2/%@db/yurt": "percent-encoded",
		pgtest.URL(t):                       "no Yurt installation",
	} {
		_, err := Admin{Database: url}.Token(t.Context())
		if wantRefused(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the password is in %v", err)
		}
	}
}

// BenchmarkBackup runs on an installation whose audit log has 100,000 entries.
func BenchmarkBackup(b *testing.B) {
	a := asLeft(b, oldestFixture)
	a.exec(b, `WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO audit_entries SELECT hex(randomblob(18)), actor, actor_id, token_id, address, action, subject, subject_id, changes, created_at
		FROM n, (SELECT * FROM audit_entries WHERE action = 'space.create' LIMIT 1)`)
	file := backedUp(b, a)
	for name, run := range map[string]func(*testing.B){
		"backup":                func(b *testing.B) { backedUp(b, a) },
		"restore to SQLite":     func(b *testing.B) { restored(b, emptyFolder(b), file) },
		"restore to PostgreSQL": func(b *testing.B) { restored(b, Admin{DataDir: b.TempDir(), Database: pgtest.URL(b)}, file) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(b)
			}
		})
	}
}
