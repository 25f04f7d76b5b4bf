package values

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"strings"

	"golang.org/x/crypto/ssh"
)

// DeriveKey returns the key for a purpose. It is the same every time and stored
// nowhere, and says nothing about the secret key or the key for any other purpose.
func (s *Service) DeriveKey(purpose string) ed25519.PrivateKey { return DeriveKey(s.key, purpose) }

// DeriveKey is the method of that name, for use before there is a Service.
func DeriveKey(secretKey []byte, purpose string) ed25519.PrivateKey {
	mac := hmac.New(sha256.New, secretKey)
	mac.Write([]byte(purpose))
	return ed25519.NewKeyFromSeed(mac.Sum(nil))
}

// PublicKey returns the public half of a key as OpenSSH writes it.
func PublicKey(key ed25519.PrivateKey) string {
	public, _ := ssh.NewPublicKey(key.Public()) // fails only for a type that SSH lacks
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
}
