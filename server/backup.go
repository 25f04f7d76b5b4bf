package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// Backup writes all that a restore needs to one private file, and returns the number of rows in it.
func (a Admin) Backup(ctx context.Context, file string) (rows int, err error) {
	dir := dataDir(a.DataDir)
	location, err := a.location(ctx)
	if err != nil {
		return 0, err
	}
	key, found, err := dir.readKey()
	if err != nil || !found {
		return 0, cmp.Or(err, dir.explainKey(values.ErrWrongKey, false))
	}
	if err := requireReplaceable(file); err != nil {
		return 0, err
	}
	// Beside the file, so that one rename puts the whole backup in its place.
	staging, err := os.MkdirTemp(filepath.Dir(file), ".yurt-backup-")
	if err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err))
	}
	defer os.RemoveAll(staging)

	staged := dataDir(staging)
	rows, err = model.Export(ctx, location, staged.database(), func(q model.Queries) error {
		return dir.explainKey(values.CheckKey(q, key), true)
	})
	if err != nil {
		return 0, err
	}
	if err := os.WriteFile(staged.keyFile(), key, 0o600); err != nil {
		return 0, err
	}
	draft := filepath.Join(staging, "draft")
	if err := staged.pack(draft); err != nil {
		return 0, fmt.Errorf("writing %s: %w", file, err)
	}
	return rows, os.Rename(draft, file)
}

// requireReplaceable keeps a slip of the hand from putting a backup in the place of, say, the database.
func requireReplaceable(file string) error {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular() && (info.Size() == 0 || isBackup(file)):
		return nil
	}
	return fmt.Errorf("%s exists and is not a Yurt backup; name another file", file)
}

// MoveDatabase moves the installation from SQLite to an empty PostgreSQL database, and returns the number of rows.
func (a Admin) MoveDatabase(ctx context.Context, to string) (rows int, err error) {
	to = cmp.Or(to, a.Database)
	if err := requirePostgres("--to", to); err != nil {
		return 0, err
	}
	file, err := Admin{DataDir: a.DataDir}.location(ctx)
	if err != nil {
		return 0, err
	}
	lock, err := dataDir(a.DataDir).claim()
	if err != nil {
		return 0, fmt.Errorf("%w; stop it first", err)
	}
	defer lock.Close()
	return model.Move(ctx, file, to)
}
