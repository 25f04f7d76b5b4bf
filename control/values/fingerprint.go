package values

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/model"
)

// ErrWrongKey says that a database was set up with another secret key.
var ErrWrongKey = errors.New("the database was set up with another secret key")

// Fingerprint tells keys apart, and says nothing else about them.
func Fingerprint(key []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(slices.Concat([]byte("fingerprint of Yurt's secret key "), key)))
}

// CheckKey returns ErrWrongKey unless key is the database's, or the database has none yet.
func CheckKey(q model.Queries, key []byte) error {
	var stored string
	if err := q.Setting(model.SecretKeyFingerprint, &stored); err != nil || stored == Fingerprint(key) {
		return err
	}
	if stored != "" {
		return ErrWrongKey
	}
	// Without a fingerprint, only the secrets themselves can tell.
	secrets, err := q.AllSecrets()
	if err != nil || len(secrets) == 0 {
		return err
	}
	service, err := New(nil, key)
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		if _, err := service.Unseal(binding(secret), secret.Sealed); err == nil {
			return nil
		}
	}
	return ErrWrongKey
}
