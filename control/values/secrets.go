package values

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// KeySize is the length in bytes of the key that encrypts secrets.
const KeySize = 32

// New returns the service. The key must be kept outside the database.
func New(db *model.DB, key []byte) (*Service, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("the secret key: %w", err)
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &Service{db: db, key: key, sealer: sealer}, err
}

// Scope says whose a secret is.
type Scope bool

// The scopes. A user's own secret hides a global one of the same name.
const (
	Own    Scope = false
	Global Scope = true
)

// toRead lets authors see the names of the global secrets, which their templates may ask for.
func (scope Scope) toRead(who model.Actor) (*string, error) {
	if scope == Global && access.CanRead(who, access.ManageTemplates) {
		return nil, nil
	}
	if scope == Global {
		return nil, access.RequireRead(who, access.ManageSettings)
	}
	return &who.UserID, access.SignedIn(who)
}

func (scope Scope) toChange(who model.Actor) (*string, error) {
	if scope == Global {
		return nil, access.Require(who, access.ManageSettings)
	}
	return &who.UserID, access.Account(who)
}

// binding ties a ciphertext to its row, so that it cannot be moved to another.
func binding(secret model.Secret) string {
	if secret.UserID == nil {
		return secret.Name
	}
	return *secret.UserID + "/" + secret.Name
}

// Secrets lists the names of secrets. Nothing returns their values to a person.
func (s *Service) Secrets(ctx context.Context, who model.Actor, scope Scope) ([]wire.Secret, error) {
	userID, err := scope.toRead(who)
	if err != nil {
		return nil, err
	}
	secrets, err := s.db.Read(ctx).Secrets(userID)
	views := make([]wire.Secret, len(secrets))
	for i, secret := range secrets {
		views[i] = wire.Secret{Name: secret.Name, UpdatedAt: secret.UpdatedAt}
	}
	return views, err
}

// SetSecret stores a secret. Spaces get it at their next start.
func (s *Service) SetSecret(ctx context.Context, who model.Actor, scope Scope, name, value string) error {
	userID, err := scope.toChange(who)
	if err != nil {
		return err
	}
	if value == "" {
		return wire.FieldErrors{"value": "is required"}
	}
	if err := checkEntry(name, value); err != nil {
		return err
	}
	secret := model.Secret{UserID: userID, Name: name}
	secret.Sealed = s.Seal(binding(secret), value)
	return s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.SetSecret(secret) })
}

// DeleteSecret removes a secret.
func (s *Service) DeleteSecret(ctx context.Context, who model.Actor, scope Scope, name string) error {
	userID, err := scope.toChange(who)
	if err != nil {
		return err
	}
	return s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.RemoveSecret(userID, name) })
}

// Reveal decrypts the named secrets for a space of the given owner, to hand to Nomad.
func (s *Service) Reveal(ctx context.Context, ownerID *string, wanted []string) (map[string]string, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	revealed := map[string]string{}
	for _, userID := range []*string{nil, ownerID} {
		secrets, err := s.db.Read(ctx).Secrets(userID)
		if err != nil {
			return nil, err
		}
		for _, secret := range secrets {
			if !slices.Contains(wanted, secret.Name) {
				continue
			}
			if revealed[secret.Name], err = s.Unseal(binding(secret), secret.Sealed); err != nil {
				return nil, model.Errorf(model.ErrInvalid, "secret %q was stored under another secret key; restore that key or set the secret again", secret.Name)
			}
		}
	}
	for _, name := range wanted {
		if _, found := revealed[name]; !found {
			return nil, model.Errorf(model.ErrInvalid, "the template needs the secret %q, which is not set; set it on the account page or with `yurt secret set %s`", name, name)
		}
	}
	return revealed, nil
}
