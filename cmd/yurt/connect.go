package main

import (
	"context"
	"fmt"
	"net/http"
	"runtime"

	"golang.org/x/crypto/ssh"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

// enter opens a stream into a space, and first waits for one that is starting.
func (s *session) enter(ctx context.Context, ref string, request protocol.Request) (protocol.Stream, error) {
	stream, err := s.api.Stream(ctx, ref, request)
	if status := client.Status(err); status != http.StatusConflict && status != http.StatusNotFound {
		return stream, err
	}
	space, unknown := s.api.Space(ctx, ref)
	if unknown != nil {
		return nil, unknown
	}
	if ref == space.ID {
		ref = space.FullName()
	}
	switch space.State {
	case wire.Starting, wire.Running: // it may have got there since it refused
		if _, err := s.reach(ctx, space, wire.Running); err != nil {
			return nil, err
		}
		return s.api.Stream(ctx, space.ID, request)
	case wire.Stopped, wire.Stopping, wire.Failed:
		return nil, fmt.Errorf("%w\n`yurt start %s` starts it", err, ref)
	}
	return nil, err
}

// waking calls connect, and if the space is stopped starts it and calls connect again.
func waking[T any](ctx context.Context, s *session, ref string, options sshOptions, connect func() (T, error)) (T, error) {
	result, refusal := connect()
	if options.noStart || client.Status(refusal) != http.StatusConflict {
		return result, refusal
	}
	space, err := s.api.Space(ctx, ref)
	switch {
	case err != nil, space.State == wire.Failed, space.State == wire.Deleting:
		return result, refusal
	case space.State == wire.Starting, space.State == wire.Running:
		return connect() // another connection has started it meanwhile
	}
	// OpenSSH leaves its proxy the standard error that it has itself.
	_, attended := console.Terminal(s.Err)
	if space, err = s.api.Wake(ctx, space.ID, wire.Wake{Unattended: options.stdio && !attended}); err != nil {
		return result, fmt.Errorf("%w\n`yurt start %s` starts it", err, ref)
	}
	s.Notef("%s was stopped; starting it", space.Name)
	if _, err := s.reach(ctx, space, wire.Running); err != nil {
		return result, err
	}
	return connect()
}

// collectSeldom lets garbage pile up a little until its result is called. SSH and SFTP allocate
// every packet that they read, and with so small a heap Go would collect hundreds of times a second.
func collectSeldom() (done func()) {
	ballast := make([]byte, 16<<20) // never touched, so it takes no memory
	return func() { runtime.KeepAlive(ballast) }
}

func (s *session) hostKey(ctx context.Context, ref string) (ssh.PublicKey, error) {
	text, err := s.api.HostKey(ctx, ref)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	return key, err
}

// dialSSH connects to a space's SSH server. Yurt has already checked who asks, so it sends no credentials.
func (s *session) dialSSH(ctx context.Context, ref string) (*ssh.Client, error) {
	key, err := s.hostKey(ctx, ref)
	if err != nil {
		return nil, err
	}
	stream, err := s.enter(ctx, ref, protocol.Request{Kind: protocol.KindSSH})
	if err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(protocol.Batched(stream), ref, &ssh.ClientConfig{User: "yurt", HostKeyCallback: ssh.FixedHostKey(key)})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}
