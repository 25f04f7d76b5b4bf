package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// dataDir is the folder with everything that a server keeps.
type dataDir string

func (d dataDir) database() string { return filepath.Join(string(d), "yurt.db") }
func (d dataDir) keyFile() string  { return filepath.Join(string(d), "secret.key") }
func (d dataDir) nomad() string    { return filepath.Join(string(d), "nomad") }
func (d dataDir) agents() string   { return filepath.Join(string(d), "agents") }

// claim makes the folder and keeps a second server out of it.
func (d dataDir) claim() (*flock.Flock, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(d), "server.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another Yurt server is using %s", d)
	}
	return lock, err
}

// secretKey returns the key that encrypts secrets, making it on the first start.
func (d dataDir) secretKey(ctx context.Context, db *model.DB) ([]byte, error) {
	key, err := os.ReadFile(d.keyFile())
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if needed, err := db.Read(ctx).HasSecrets(); err != nil || needed {
		return nil, errors.Join(err, fmt.Errorf("the database holds secrets, but their key %s is missing; restore it from the backup", d.keyFile()))
	}
	key = make([]byte, values.KeySize)
	rand.Read(key)
	return key, writeDurably(d.keyFile(), key)
}

// writeDurably leaves either the whole file or none, whenever the machine stops.
func writeDurably(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// introduce records where the server is, and returns the ID that marks this installation's jobs.
func introduce(ctx context.Context, db *model.DB, serverURL string) (installation string, err error) {
	err = db.Change(ctx, model.System, func(tx *model.Tx) error {
		installation = model.NewID()[:8]
		if err := tx.Setting(model.InstallationID, &installation); err != nil {
			return err
		}
		return errors.Join(tx.SetSetting(model.InstallationID, installation), tx.SetSetting(model.ServerURL, serverURL))
	})
	return installation, err
}
