package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// RestoreOptions adjust a restore.
type RestoreOptions struct {
	// KeepTokens leaves API tokens and sign-ins valid, although some may have been revoked since the backup.
	KeepTokens bool
}

// Restore fills an empty data folder, and an empty Database if one is named, from a backup.
// It touches neither until the whole backup has been read and checked.
func (a Admin) Restore(ctx context.Context, file string, options RestoreOptions) error {
	staging, err := os.MkdirTemp("", "yurt-restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	staged, dir := dataDir(staging), dataDir(a.DataDir)
	key, err := staged.prepareRestore(ctx, file, options)
	if err != nil {
		return err
	}
	if err := a.requireEmpty(ctx, key, filepath.Base(file)); err != nil {
		return err
	}
	lock, err := dir.claim()
	if err != nil {
		return err
	}
	defer lock.Close()
	// The database comes last. Until it is there, the restore can be run again.
	if err := dir.restoreKey(key); err != nil {
		return err
	}
	if a.Database != "" {
		_, err = model.Import(ctx, staged.database(), a.Database)
		return err
	}
	return staged.installDatabase(ctx, dir)
}

// restoreKey writes the backup's key, unless the server is given it in a variable.
func (d dataDir) restoreKey(key []byte) error {
	given, found, err := d.readKey()
	switch {
	case err != nil || bytes.Equal(given, key):
		return err
	case found:
		return fmt.Errorf("%s is not the key of this backup; unset it, or set it to that key", keyVariable)
	}
	return atomic.WriteFile(d.keyFile(), bytes.NewReader(key))
}

// installDatabase goes through an export, which leaves nothing behind in a journal.
func (d dataDir) installDatabase(ctx context.Context, into dataDir) error {
	exported := d.database() + ".whole"
	if _, err := model.Export(ctx, d.database(), exported, func(model.Queries) error { return nil }); err != nil {
		return err
	}
	whole, err := os.Open(exported)
	if err != nil {
		return err
	}
	defer whole.Close()
	return atomic.WriteFile(into.database(), whole)
}

// prepareRestore unpacks a backup, brings its database up to date, and returns its key.
func (d dataDir) prepareRestore(ctx context.Context, file string, options RestoreOptions) (key []byte, err error) {
	if err := d.unpack(file); err != nil {
		return nil, err
	}
	key, err = os.ReadFile(d.keyFile())
	if err != nil || len(key) != values.KeySize || model.RequireInstallation(ctx, d.database()) != nil {
		return nil, fmt.Errorf("%s is not a Yurt backup: it lacks a readable %s or %s", file, databaseName, keyName)
	}
	db, err := model.Open(ctx, d.database())
	if err != nil {
		return nil, fmt.Errorf("cannot restore %s: %w", file, errors.Unwrap(err)) // less the name of the staged file
	}
	defer db.Close()
	return key, db.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if err := values.CheckKey(tx.Queries, key); err != nil {
			return fmt.Errorf("cannot restore %s: %w", file, err)
		}
		if err := tx.HoldUnfinishedWork(); err != nil || options.KeepTokens {
			return err
		}
		return tx.EndCredentials()
	})
}

// requireEmpty lets pass only what a restore does not replace: local mode's homes above all.
func (a Admin) requireEmpty(ctx context.Context, key []byte, backupName string) error {
	entries, err := os.ReadDir(a.DataDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		switch entry.Name() {
		case nomadName, agentsName, lockName, "lost+found":
			continue
		case databaseName: // never, even if a backup has that name
		case backupName:
			continue
		case keyName:
			if present, _ := os.ReadFile(dataDir(a.DataDir).keyFile()); bytes.Equal(present, key) {
				continue
			}
		}
		return fmt.Errorf("%s is not empty: move %s away, or name another --data-dir", a.DataDir, entry.Name())
	}
	if a.Database == "" {
		return nil
	}
	if err := requirePostgres("--database", a.Database); err != nil {
		return err
	}
	return model.RequireEmpty(ctx, a.Database)
}
