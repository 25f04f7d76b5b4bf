//go:build unix

// Package sshd is the SSH and SFTP server of a space. It asks for no
// credentials: it serves only streams that Yurt's server has authorized, and
// never listens for SSH itself.
package sshd

import (
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"sync"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
)

// Options is what a connection needs of its space.
type Options struct {
	HostKey []byte // an ed25519 seed
	Env     func() process.Environment
	TempDir string // for the sockets of forwarded key agents
	Active  func() // called on a channel's traffic, which keep-alives are not
	// Await is called for a command without a terminal, and its result when that ends.
	Await func() (done func())
	// AddScreen is given the screen of each session with a terminal, for notices.
	AddScreen func(io.Writer) (remove func())
}

type connection struct {
	Options
	conn *ssh.ServerConn

	mu        sync.Mutex
	listeners map[string]net.Listener // by the address that the client knows
	keyAgent  string                  // the socket of the client's key agent, once it is forwarded
}

// New returns the function that serves one SSH connection until it ends.
func New(options Options) (func(protocol.Stream), error) {
	if len(options.HostKey) != ed25519.SeedSize {
		return nil, errors.New("the server has given this space no SSH host key")
	}
	hostKey, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(options.HostKey))
	if err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{NoClientAuth: true, ServerVersion: "SSH-2.0-Yurt"}
	config.AddHostKey(hostKey)
	c := &connection{Options: options, listeners: map[string]net.Listener{}}
	return func(stream protocol.Stream) { c.serve(protocol.Batched(stream), config) }, nil
}

func (c *connection) serve(stream net.Conn, config *ssh.ServerConfig) {
	conn, channels, requests, err := ssh.NewServerConn(stream, config)
	if err != nil {
		return
	}
	c.conn = conn
	defer c.closeListeners()
	var global sync.WaitGroup
	defer global.Wait()
	global.Go(func() {
		for request := range requests {
			_ = request.Reply(c.globalRequest(request))
		}
	})
	for offer := range channels {
		switch offer.ChannelType() {
		case "session":
			go c.serveSession(offer)
		case "direct-tcpip", "direct-streamlocal@openssh.com":
			go c.forwardIn(offer)
		default:
			_ = offer.Reject(ssh.UnknownChannelType, "a space does not offer this kind of channel")
		}
	}
}

// channel reports its traffic, and tells protocol.Splice when the client has closed it.
type channel struct {
	ssh.Channel
	active func()
	gone   chan struct{}
}

func (c *connection) watch(raw ssh.Channel) channel {
	return channel{raw, c.Active, make(chan struct{})}
}

func (c channel) Read(p []byte) (int, error) {
	defer c.active()
	return c.Channel.Read(p)
}

func (c channel) Write(p []byte) (int, error) {
	c.active()
	return c.Channel.Write(p)
}

func (c channel) Gone() <-chan struct{} { return c.gone }

// ServeFiles speaks SFTP on stream until its input ends, with relative paths starting at home.
func ServeFiles(stream io.ReadWriteCloser, home string) error {
	server, err := sftp.NewServer(stream, sftp.WithServerWorkingDirectory(home), sftp.WithMaxTxPacket(protocol.FilePacket), sftp.WithAllocator())
	if err != nil {
		return err
	}
	defer debug.FreeOSMemory() // the allocator's buffers count against the space's memory
	return server.Serve()
}
