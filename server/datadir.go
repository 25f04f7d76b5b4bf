package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// keyVariable holds the secret key for a server with no lasting disk. It goes before the file.
const keyVariable = "YURT_SECRET_KEY"

// The names in a data folder. A backup uses them too.
const (
	databaseName = "yurt.db"
	keyName      = "secret.key"
	agentsName   = "agents"
	nomadName    = "nomad"
	lockName     = "server.lock"
)

// dataDir is the folder with everything that a server keeps.
type dataDir string

func (d dataDir) database() string { return filepath.Join(string(d), databaseName) }
func (d dataDir) keyFile() string  { return filepath.Join(string(d), keyName) }
func (d dataDir) nomad() string    { return filepath.Join(string(d), nomadName) }
func (d dataDir) agents() string   { return filepath.Join(string(d), agentsName) }

// claim makes the folder and keeps a second server out of it.
func (d dataDir) claim() (*flock.Flock, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(d), lockName))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another Yurt server is using %s", d)
	}
	return lock, err
}

// secretKey returns the key that encrypts secrets. The first server on a database makes it, unless it is given one.
func (d dataDir) secretKey(ctx context.Context, db *model.DB) ([]byte, error) {
	key, found, err := d.readKey()
	if err != nil {
		return nil, err
	}
	if !found {
		key = make([]byte, values.KeySize)
		rand.Read(key)
	}
	// One change, so that of two first servers only one sets the key. It is bookkeeping, and not audited.
	return key, db.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if err := values.CheckKey(tx.Queries, key); err != nil {
			return d.explainKey(err, found)
		}
		if !found {
			if err := atomic.WriteFile(d.keyFile(), bytes.NewReader(key)); err != nil {
				return err
			}
		}
		return tx.SetSetting(model.SecretKeyFingerprint, values.Fingerprint(key))
	})
}

func (d dataDir) readKey() (key []byte, found bool, err error) {
	if text := strings.TrimSpace(os.Getenv(keyVariable)); text != "" {
		if key, err = base64.StdEncoding.DecodeString(text); err != nil || len(key) != values.KeySize {
			return nil, false, fmt.Errorf("%s must be %d bytes in base64, as from `base64 < secret.key` or, for a new installation, `openssl rand -base64 %[2]d`",
				keyVariable, values.KeySize)
		}
		return key, true, nil
	}
	key, err = os.ReadFile(d.keyFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err == nil && len(key) != values.KeySize {
		err = fmt.Errorf("%s has %d bytes, and a key has %d; %s", d.keyFile(), len(key), values.KeySize, d.keyRemedy())
	}
	return key, true, err
}

// explainKey says where a key that does not fit came from, and what to do.
func (d dataDir) explainKey(err error, found bool) error {
	switch {
	case !errors.Is(err, values.ErrWrongKey):
		return err
	case !found:
		return fmt.Errorf("the database's secret key is missing; %s", d.keyRemedy())
	case os.Getenv(keyVariable) != "":
		return fmt.Errorf("%w than %s; set that to `base64 < secret.key` of a server that works, or of a backup", err, keyVariable)
	}
	return fmt.Errorf("%w than this server's; %s", err, d.keyRemedy())
}

func (d dataDir) keyRemedy() string {
	return fmt.Sprintf("copy secret.key from a server that works, or from a backup, to %s, or set %s to it in base64", d.keyFile(), keyVariable)
}
