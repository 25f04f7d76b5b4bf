// Package migrations holds the database schema as numbered SQL files. A released
// file is never edited, and each is plain SQL that serves SQLite and PostgreSQL alike.
package migrations

import (
	"embed"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/pressly/goose/v3"
)

// Files are the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS

// postgresTypes gives each of SQLite's types the one that behaves the same: 64 bits, an instant, and order by bytes.
var postgresTypes = strings.NewReplacer(" INTEGER", " BIGINT", " TIMESTAMP", " TIMESTAMPTZ", " TEXT", ` TEXT COLLATE "C"`, " BLOB", " BYTEA")

// ForPostgres returns Files with PostgreSQL's names for the types of columns.
func ForPostgres() fs.FS {
	files := fstest.MapFS{}
	entries, _ := Files.ReadDir(".") // embedded files always read
	for _, entry := range entries {
		text, _ := Files.ReadFile(entry.Name())
		files[entry.Name()] = &fstest.MapFile{Data: []byte(postgresTypes.Replace(string(text)))}
	}
	return files
}

// Latest is the number of the last migration.
func Latest() int64 {
	entries, _ := Files.ReadDir(".")                                    // embedded files always read
	number, _ := goose.NumericComponent(entries[len(entries)-1].Name()) // goose refuses to migrate with a bad name
	return number
}
