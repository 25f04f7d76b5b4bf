package protocol

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const handshakeTimeout = 30 * time.Second

// A client must mask what it sends, so it needs a buffer that takes a whole chunk
// in one system call. The pool keeps idle streams from holding one.
var clientBuffers sync.Pool

// Upgrade answers a WebSocket handshake and returns the connection as a byte
// stream. It refuses an Origin other than the request's own host. After an error
// the HTTP reply has been sent.
func Upgrade(w http.ResponseWriter, r *http.Request) (Stream, error) {
	return keptAlive(upgrade(w, r))
}

func upgrade(w http.ResponseWriter, r *http.Request, subprotocols ...string) (*socket, error) {
	upgrader := websocket.Upgrader{HandshakeTimeout: handshakeTimeout, Subprotocols: subprotocols}
	ws, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil, err
	}
	return newSocket(ws), nil
}

// DialOption changes how DialStream connects.
type DialOption func(*websocket.Dialer)

// WithTLS sets the TLS configuration for https URLs.
func WithTLS(config *tls.Config) DialOption {
	return func(d *websocket.Dialer) { d.TLSClientConfig = config }
}

// WithDial replaces the TCP dialer, and any proxy named in the environment.
func WithDial(dial func(ctx context.Context, network, address string) (net.Conn, error)) DialOption {
	return func(d *websocket.Dialer) { d.NetDialContext, d.Proxy = dial, nil }
}

// HandshakeError is an HTTP reply that refused a WebSocket.
type HandshakeError struct {
	StatusCode int
	Body       []byte // at most its first 1024 bytes
}

func (e *HandshakeError) Error() string {
	return fmt.Sprintf("the server answered %d: %s", e.StatusCode, strings.TrimSpace(plainText(string(e.Body))))
}

// DialStream connects to an http(s) or ws(s) URL that is served with Upgrade.
// The context bounds the handshake only. A refusal is a *HandshakeError.
func DialStream(ctx context.Context, url string, header http.Header, options ...DialOption) (Stream, error) {
	return keptAlive(dial(ctx, url, header, options))
}

func dial(ctx context.Context, url string, header http.Header, options []DialOption) (*socket, error) {
	dialer := websocket.Dialer{
		Proxy:            http.ProxyFromEnvironment,
		HandshakeTimeout: handshakeTimeout,
		WriteBufferSize:  chunkSize + muxHeaderSize,
		WriteBufferPool:  &clientBuffers,
	}
	for _, option := range options {
		option(&dialer)
	}
	if rest, ok := strings.CutPrefix(url, "http"); ok {
		url = "ws" + rest
	}
	ws, reply, err := dialer.DialContext(ctx, url, header)
	if reply != nil {
		defer reply.Body.Close()
	}
	if errors.Is(err, websocket.ErrBadHandshake) {
		body, _ := io.ReadAll(reply.Body) // the library has it in memory
		return nil, &HandshakeError{reply.StatusCode, body}
	}
	if err != nil {
		return nil, err
	}
	return newSocket(ws), nil
}
