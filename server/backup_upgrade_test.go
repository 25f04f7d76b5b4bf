package server

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

// wantUsable reads a fixture's records as a server would.
func wantUsable(t *testing.T, a Admin) {
	t.Helper()
	db := a.open(t)
	key, err := dataDir(a.DataDir).secretKey(t.Context(), db)
	succeed(t, err)
	secrets, err := values.New(db, key)
	succeed(t, err)
	space, err := db.Read(t.Context()).SpaceNamed("ana", "api")
	succeed(t, err)
	if space.Template.Name != "dev" || len(space.Volumes) != 1 || len(space.Guests) != 1 || space.Owner.Timezone != "Europe/Lisbon" {
		t.Errorf("the space reads as %+v", space)
	}
	if revealed, err := secrets.Reveal(t.Context(), space.OwnerID, []string{"deploy_key"}); revealed["deploy_key"] != "the fixture's secret" {
		t.Errorf("the secret reads as %q (%v)", revealed, err)
	}
	_, err = a.Token(t.Context())
	succeed(t, err)
}

func TestTheDatabaseOfEveryReleaseOpens(t *testing.T) {
	files, _ := filepath.Glob(fixtures)
	if !slices.Contains(files, filepath.FromSlash(oldestFixture)) {
		t.Fatalf("the fixtures are %v", files)
	}
	for _, fixture := range files {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			original := asLeft(t, fixture)
			t.Run("in place", func(t *testing.T) {
				upgraded := asLeft(t, fixture)
				upgraded.open(t)
				wantSameData(t, original, upgraded)
				wantUsable(t, upgraded)
			})
			t.Run("moved", func(t *testing.T) {
				moved := asLeft(t, fixture)
				moved.Database = pgtest.URL(t)
				_, err := moved.MoveDatabase(t.Context(), "")
				succeed(t, err)
				wantSameData(t, original, moved)
			})
			lessWarm := asLeft(t, fixture)
			lessWarm.exec(t, "PRAGMA foreign_keys = on; DELETE FROM spaces WHERE owner_id IS NULL")
			onEachDatabase(t, func(t *testing.T, empty func() Admin) {
				a := restored(t, empty(), fixture)
				wantSameData(t, lessWarm, a)
				wantUsable(t, a)
			})
		})
	}
}

const schemaQuery = "SELECT max(version_id) FROM goose_db_version"

func TestAnUpgradeKeepsTheFileAsItWas(t *testing.T) {
	a, older := asLeft(t, oldestFixture), Admin{DataDir: t.TempDir()}
	kept := dataDir(a.DataDir).database() + ".schema-14"
	succeed(t, os.WriteFile(kept, []byte("from an upgrade that was taken back"), 0o644))
	_, err := a.Token(t.Context())
	wantRefused(t, err, "an older Yurt") // whose server may still run
	a.open(t)
	wantPrivate(t, kept)
	succeed(t, os.Rename(kept, dataDir(older.DataDir).database()))
	wantSameData(t, asLeft(t, oldestFixture), older)
	if got := query(t, older.sql(t), schemaQuery); got[0] != "14" {
		t.Errorf("the copy has schema %v", got)
	}

	fresh := Admin{DataDir: t.TempDir()}
	for _, current := range []Admin{a, fresh} {
		current.open(t)
		if copies, _ := filepath.Glob(dataDir(current.DataDir).database() + ".*"); len(copies) > 0 {
			t.Errorf("with nothing to upgrade, it made %v", copies)
		}
	}
}

func TestANewerDatabaseIsLeftAsItIs(t *testing.T) {
	a := asLeft(t, oldestFixture) // so there are migrations that could be applied
	a.exec(t, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	before, names := content(t, dataDir(a.DataDir).database()), namesIn(a.DataDir)
	_, err := a.Token(t.Context())
	wantRefused(t, err, "a newer Yurt", "9999")
	_, err = a.Backup(t.Context(), filepath.Join(a.DataDir, "backup"))
	wantRefused(t, err, "a newer Yurt", "9999")
	if !bytes.Equal(before, content(t, dataDir(a.DataDir).database())) || !slices.Equal(names, namesIn(a.DataDir)) {
		t.Errorf("it was changed; its folder holds %v", namesIn(a.DataDir))
	}
}

func TestMovingToPostgreSQL(t *testing.T) {
	ctx, a, url := t.Context(), asLeft(t, oldestFixture), pgtest.URL(t)
	moved := Admin{DataDir: a.DataDir, Database: url}

	lock, err := dataDir(a.DataDir).claim()
	succeed(t, err)
	_, err = a.MoveDatabase(ctx, url)
	wantRefused(t, err, "server is using", "stop it first")
	succeed(t, lock.Close())

	_, err = a.MoveDatabase(ctx, "other.db")
	wantRefused(t, err, "--to must look like")

	moved.exec(t, "CREATE TABLE invoices AS SELECT 1")
	_, err = a.MoveDatabase(ctx, url)
	wantRefused(t, err, "not empty", "invoices")
	wantRefused(t, model.RequireInstallation(ctx, url), "no Yurt installation")
	moved.exec(t, "DROP TABLE invoices")

	// These two fail halfway, and the move that follows finds the target empty.
	a.exec(t, "INSERT INTO globals (name, value) VALUES ('odd', 'a' || char(0))")
	_, err = a.MoveDatabase(ctx, url)
	wantRefused(t, err, "table globals", `"odd"`, "column value holds a NUL")
	a.exec(t, "DELETE FROM globals WHERE name = 'odd'")
	moved.exec(t, "ALTER TABLE webhooks ALTER COLUMN name TYPE char(20)")
	_, err = a.MoveDatabase(ctx, url)
	wantRefused(t, err, "table webhooks", "differ")
	moved.exec(t, "ALTER TABLE webhooks ALTER COLUMN name TYPE text")

	// Each token refers to one that comes later, and in another statement.
	a.exec(t, `WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 500)
		INSERT INTO tokens (id, user_id, kind, name, hash, created_at, parent_id)
		SELECT 't' || i, u.id, 'session', '', 'h' || i, u.created_at, 't' || min(i + 1, 500) FROM n, users u WHERE username = 'ana' ORDER BY i`)
	_, err = a.MoveDatabase(ctx, url)
	succeed(t, err)
	wantSameData(t, a, moved)
	wantUsable(t, moved)
	if loosened := query(t, moved.sql(t), "SELECT conname FROM pg_constraint WHERE condeferrable"); len(loosened) > 0 {
		t.Errorf("these are still checked late: %v", loosened)
	}

	wantRefused(t, Run(ctx, Config{DataDir: a.DataDir, Listen: "127.0.0.1:0"}, t.Output()), "moved to PostgreSQL", "--database")
	_, err = a.Token(ctx)
	wantRefused(t, err, "moved to PostgreSQL")
	_, err = a.Backup(ctx, filepath.Join(t.TempDir(), "stale"))
	wantRefused(t, err, "moved to PostgreSQL")
	_, err = a.MoveDatabase(ctx, pgtest.URL(t))
	wantRefused(t, err, "moved to PostgreSQL")
}
