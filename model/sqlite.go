package model

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pressly/goose/v3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/migrations"
)

// ErrDiskFull says that the database has no room for a change.
var ErrDiskFull = Errorf(ErrUnavailable, "nothing was changed, because the disk is full where Yurt keeps its database; an admin must make room there")

// watchingTheDisk gives a kind to the one error of SQLite's that is no fault of Yurt's.
type watchingTheDisk struct{ sqlite.Dialector }

// Translate goes by the text, since the driver's error type does not exist in a build without cgo.
func (d watchingTheDisk) Translate(err error) error {
	if text := err.Error(); strings.Contains(text, "database or disk is full") || strings.Contains(text, syscall.ENOSPC.Error()) {
		return ErrDiskFull
	}
	return d.Dialector.Translate(err)
}

func (db *DB) openSQLite(ctx context.Context, path string) (err error) {
	if db.file, err = filepath.Abs(path); err != nil {
		return err
	}
	// SQLite would make the file, and the journals that copy its mode, world-readable.
	file, err := os.OpenFile(db.file, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(db.file),
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_busy_timeout=10000&_txlock=immediate"}
	if err := db.connect(func() gorm.Dialector { return watchingTheDisk{sqlite.Dialector{DSN: dsn.String()}} }); err != nil {
		return fmt.Errorf("opening %s: %w", db.file, err)
	}
	if err := db.migrate(ctx, goose.DialectSQLite3, migrations.Files); err != nil {
		return fmt.Errorf("migrating %s: %w", db.file, err)
	}
	return nil
}
