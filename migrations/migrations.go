// Package migrations holds the database schema as numbered SQL files. A released
// file is never edited, and each is plain SQL that SQLite and PostgreSQL both accept.
package migrations

import "embed"

// Files are the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS
