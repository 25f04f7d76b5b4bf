package server

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

const (
	fixtures      = "../migrations/testdata/schema-*.tar.gz"
	oldestFixture = "../migrations/testdata/schema-14.tar.gz"
)

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefused(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

// onEachDatabase gives a test a way to make empty installations, once of each kind.
func onEachDatabase(t *testing.T, test func(t *testing.T, empty func() Admin)) {
	t.Run("SQLite", func(t *testing.T) { test(t, func() Admin { return emptyFolder(t) }) })
	t.Run("PostgreSQL", func(t *testing.T) {
		test(t, func() Admin { return Admin{DataDir: emptyFolder(t).DataDir, Database: pgtest.URL(t)} })
	})
}

func emptyFolder(t testing.TB) Admin { return Admin{DataDir: filepath.Join(t.TempDir(), "data ?#%")} }

// asLeft is the data folder of a fixture, as its release left it.
func asLeft(t testing.TB, fixture string) Admin {
	t.Helper()
	a := Admin{DataDir: t.TempDir()}
	succeed(t, dataDir(a.DataDir).unpack(fixture))
	return a
}

func restored(t testing.TB, into Admin, file string) Admin {
	t.Helper()
	succeed(t, into.Restore(t.Context(), file, RestoreOptions{KeepTokens: true}))
	return into
}

func (a Admin) open(t *testing.T) *model.DB {
	t.Helper()
	location := a.Database
	if location == "" {
		location = dataDir(a.DataDir).database()
	}
	db, err := model.Open(t.Context(), location)
	succeed(t, err)
	t.Cleanup(db.Close)
	return db
}

// sql reaches the database without Yurt's code.
func (a Admin) sql(t testing.TB) *sql.DB {
	t.Helper()
	driver, name := "pgx", a.Database
	if name == "" {
		driver, name = "sqlite3", "file:"+strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(dataDir(a.DataDir).database())
	}
	db, err := sql.Open(driver, name)
	succeed(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func (a Admin) exec(t testing.TB, statement string) {
	t.Helper()
	db := a.sql(t)
	defer db.Close()
	_, err := db.Exec(statement)
	succeed(t, err)
}

// query returns sorted rows, as text that is the same on both databases.
func query(t *testing.T, db *sql.DB, statement string) (lines []string) {
	t.Helper()
	rows, err := db.Query(statement)
	succeed(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	succeed(t, err)
	for rows.Next() {
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(any)
		}
		succeed(t, rows.Scan(cells...))
		for i := range cells {
			cells[i] = *cells[i].(*any)
			if moment, ok := cells[i].(time.Time); ok {
				cells[i] = moment.UnixMicro()
			}
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(cells...)))
	}
	succeed(t, rows.Err())
	slices.Sort(lines)
	return lines
}

// wantSameData compares every column of every lasting table that the original, on SQLite, has.
func wantSameData(t *testing.T, original, copied Admin) {
	t.Helper()
	from, to := original.sql(t), copied.sql(t)
	selects := query(t, from, `
		SELECT format('SELECT %s FROM "%s"', (SELECT group_concat('"' || name || '"') FROM pragma_table_info(t.name)), t.name)
		FROM sqlite_schema t WHERE type = 'table'
		AND name NOT IN ('goose_db_version', 'sqlite_sequence', 'pending_logins')`)
	if len(selects) < 30 {
		t.Fatalf("the original has only %d tables", len(selects))
	}
	for _, statement := range selects {
		if want, got := query(t, from, statement), query(t, to, statement); !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", statement, got, want)
		}
	}
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func content(t *testing.T, file string) []byte {
	t.Helper()
	bytes, err := os.ReadFile(file)
	succeed(t, err)
	return bytes
}

func wantPrivate(t *testing.T, files ...string) {
	t.Helper()
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s should be private: %v, %v", file, info, err)
		}
	}
}
