package agents

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"time"

	"golang.org/x/crypto/ssh"
	sshagent "golang.org/x/crypto/ssh/agent"
	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/control/values"
)

// What one space may ask of the key agent.
const (
	keyAgentStreams  = 32
	keyAgentBytes    = 1 << 20
	keyAgentLifetime = 2 * time.Minute // enough to sign in to a git host
)

func (r *Registry) hostKey(spaceID string) ed25519.PrivateKey {
	return r.Profiles.Values.DeriveKey("ssh host key of " + spaceID)
}

// HostKey returns the public half of a space's SSH host key, which never changes.
func (r *Registry) HostKey(spaceID string) string { return values.PublicKey(r.hostKey(spaceID)) }

// serveKeyAgent lets programs in a space sign with its owner's key for git, which stays here.
func (r *Registry) serveKeyAgent(ctx context.Context, conn *protocol.Conn, spaceID string) {
	var streams errgroup.Group
	streams.SetLimit(keyAgentStreams)
	for {
		stream, err := conn.AcceptKeyAgent()
		if err != nil {
			return
		}
		streams.Go(func() error {
			defer stream.Close()
			defer time.AfterFunc(keyAgentLifetime, func() { stream.Close() }).Stop()
			keyring, err := r.ownersKey(ctx, spaceID)
			if err != nil {
				return err
			}
			return sshagent.ServeAgent(signOnly{keyring}, struct {
				io.Reader
				io.Writer
			}{io.LimitReader(stream, keyAgentBytes), stream})
		})
	}
}

func (r *Registry) ownersKey(ctx context.Context, spaceID string) (sshagent.Agent, error) {
	keyring := sshagent.NewKeyring()
	space, err := r.DB.Read(ctx).Space(spaceID)
	if err != nil || space.OwnerID == nil {
		return keyring, err
	}
	profile, err := r.DB.Read(ctx).Profile(*space.OwnerID)
	if err != nil {
		return nil, err
	}
	return keyring, keyring.Add(sshagent.AddedKey{PrivateKey: r.Profiles.GitKey(profile), Comment: space.OwnerName() + "@yurt"})
}

// signOnly refuses changes, which would seem to work and be gone with the stream.
type signOnly struct{ sshagent.Agent }

var errSignOnly = errors.New("this agent holds only the owner's key for git")

func (signOnly) Add(sshagent.AddedKey) error { return errSignOnly }
func (signOnly) Remove(ssh.PublicKey) error  { return errSignOnly }
func (signOnly) RemoveAll() error            { return errSignOnly }
func (signOnly) Lock([]byte) error           { return errSignOnly }
