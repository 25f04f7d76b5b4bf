package agents

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"strings"

	"golang.org/x/crypto/ssh"
)

// hostKeySeed derives a space's SSH host key, which is thus the same at every start
// and stored nowhere. One space's key says nothing about another's.
func (r *Registry) hostKeySeed(spaceID string) []byte {
	mac := hmac.New(sha256.New, r.secretKey)
	mac.Write([]byte("ssh host key of " + spaceID))
	return mac.Sum(nil)
}

// HostKey returns the public half of a space's SSH host key, as in known_hosts.
func (r *Registry) HostKey(spaceID string) (string, error) {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(r.hostKeySeed(spaceID)).Public())
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), nil
}
