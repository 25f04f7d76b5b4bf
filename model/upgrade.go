package model

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
)

// keepCopy runs before migrations. It leaves an SQLite file as it stands beside it, for going
// back to the release that wrote it, and stops at one whose installation has moved on.
func (db *DB) keepCopy(ctx context.Context, provider *goose.Provider) error {
	if db.file == "" {
		return nil
	}
	if err := refuseMoved(db.file); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil || stored == 0 || stored == known {
		return err
	}
	kept := fmt.Sprintf("%s.schema-%d", db.file, stored)
	draft, err := os.CreateTemp(filepath.Split(kept)) // private, which a file that SQLite makes is not
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := db.writer.WithContext(ctx).Exec("VACUUM INTO ?", draft.Name()).Error; err != nil {
		return fmt.Errorf("copying it first: %w", err)
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	// Another process may have begun to migrate, and then its copy is the true one.
	if now, err := provider.GetDBVersion(ctx); err != nil || now != stored {
		return err
	}
	return os.Rename(draft.Name(), kept)
}
