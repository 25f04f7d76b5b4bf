package model

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/migrations"
)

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
	if err := db.connect(func() gorm.Dialector { return sqlite.Open(dsn.String()) }); err != nil {
		return fmt.Errorf("opening %s: %w", db.file, err)
	}
	if err := db.migrate(ctx, goose.DialectSQLite3, migrations.Files); err != nil {
		return fmt.Errorf("migrating %s: %w", db.file, err)
	}
	return nil
}
