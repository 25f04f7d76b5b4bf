//go:build unix

package sshd

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/agent/setup"
)

const dialTimeout = 30 * time.Second

// The messages of RFC 4254, section 7, and of OpenSSH's PROTOCOL, section 2.4.
type (
	tcpAddress struct {
		Host string
		Port uint32
	}
	tcpChannel struct {
		Host       string
		Port       uint32
		OriginHost string
		OriginPort uint32
	}
	socketAddress struct {
		Path     string
		Reserved []byte `ssh:"rest"`
	}
)

func (a tcpAddress) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }

// forwardIn serves ssh -L and -D.
func (c *connection) forwardIn(offer ssh.NewChannel) {
	target, err := c.dial(offer)
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer target.Close()
	if tunnel, err := c.tunnel(offer.Accept()); err == nil {
		protocol.Splice(tunnel, target)
	}
}

func (c *connection) dial(offer ssh.NewChannel) (net.Conn, error) {
	if offer.ChannelType() != "direct-tcpip" {
		var to socketAddress
		if err := ssh.Unmarshal(offer.ExtraData(), &to); err != nil {
			return nil, err
		}
		return net.Dial("unix", c.fromHome(to.Path))
	}
	var to tcpChannel
	if err := ssh.Unmarshal(offer.ExtraData(), &to); err != nil {
		return nil, err
	}
	if to.Host == "localhost" {
		return setup.DialPort(context.Background(), int(to.Port))
	}
	return net.DialTimeout("tcp", tcpAddress{to.Host, to.Port}.String(), dialTimeout)
}

func (c *connection) fromHome(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Env().Home(), path)
}

// tunnel takes the result of opening or accepting a channel that carries only bytes.
func (c *connection) tunnel(raw ssh.Channel, requests <-chan *ssh.Request, err error) (io.ReadWriteCloser, error) {
	if err != nil {
		return nil, err
	}
	watched := c.watch(raw)
	go func() {
		ssh.DiscardRequests(requests)
		close(watched.gone)
	}()
	return watched, nil
}

// globalRequest serves ssh -R.
func (c *connection) globalRequest(request *ssh.Request) (ok bool, reply []byte) {
	var port tcpAddress
	var socket socketAddress
	holds := func(message any) bool { return ssh.Unmarshal(request.Payload, message) == nil }
	switch request.Type {
	case "tcpip-forward":
		if holds(&port) {
			return c.listenOnPort(port)
		}
	case "cancel-tcpip-forward":
		ok = holds(&port) && c.cancel(port.String())
	case "streamlocal-forward@openssh.com":
		ok = holds(&socket) && c.listenOnSocket(socket.Path)
	case "cancel-streamlocal-forward@openssh.com":
		ok = holds(&socket) && c.cancel(socket.Path)
	}
	return ok, nil
}

// listenOnPort binds to loopback whatever was asked, as OpenSSH does by default:
// anything wider would open the user's own machine to the cluster.
func (c *connection) listenOnPort(asked tcpAddress) (ok bool, reply []byte) {
	bind := tcpAddress{"127.0.0.1", asked.Port}
	if net.ParseIP(asked.Host).IsLoopback() {
		bind = asked
	}
	listener, err := net.Listen("tcp", bind.String())
	if err != nil {
		return false, nil
	}
	port := uint32(listener.Addr().(*net.TCPAddr).Port)
	if asked.Port == 0 {
		reply = ssh.Marshal(struct{ Port uint32 }{port})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forwardOut(tcpAddress{asked.Host, port}.String(), listener, "forwarded-tcpip", func(from net.Addr) []byte {
		origin := from.(*net.TCPAddr)
		return ssh.Marshal(tcpChannel{asked.Host, port, origin.IP.String(), uint32(origin.Port)})
	})
	return true, reply
}

func (c *connection) listenOnSocket(path string) bool {
	listener, err := net.Listen("unix", c.fromHome(path))
	if err != nil {
		return false
	}
	_ = os.Chmod(c.fromHome(path), 0o600) // some volumes have no modes
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forwardOut(path, listener, "forwarded-streamlocal@openssh.com", func(net.Addr) []byte {
		return ssh.Marshal(struct{ Path, Reserved string }{Path: path})
	})
	return true
}

// forwardKeyAgent serves ssh -A. Its socket lasts as long as the connection.
func (c *connection) forwardKeyAgent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keyAgent != "" || c.listeners == nil || c.TempDir == "" {
		return c.keyAgent != ""
	}
	path := filepath.Join(c.TempDir, hex.EncodeToString(c.conn.SessionID()[:6])+".sock")
	listener, err := net.Listen("unix", path)
	if err != nil {
		return false
	}
	c.keyAgent = path
	c.forwardOut(path, listener, "auth-agent@openssh.com", func(net.Addr) []byte { return nil })
	return true
}

// forwardOut gives the client a channel for each connection to listener. The caller holds c.mu.
func (c *connection) forwardOut(name string, listener net.Listener, channelType string, describe func(from net.Addr) []byte) {
	c.listeners[name] = listener
	go protocol.Forward(listener, func(conn net.Conn) (io.ReadWriteCloser, error) {
		return c.tunnel(c.conn.OpenChannel(channelType, describe(conn.RemoteAddr())))
	})
}

func (c *connection) cancel(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	listener, found := c.listeners[name]
	delete(c.listeners, name)
	return found && listener.Close() == nil
}

func (c *connection) closeListeners() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, listener := range c.listeners {
		listener.Close()
	}
	c.listeners = nil
}
