package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// front serves the main listener, and stops without cutting requests off.
type front struct {
	*http.Server
	endStreams context.CancelFunc
	unused     sync.Map // of the connections that have carried no request yet
}

// newFront returns a server whose WebSockets last until ctx ends.
func (s *server) newFront(ctx context.Context) *front {
	streams, endStreams := context.WithCancel(ctx)
	f := &front{Server: newHTTPServer(ctx, s.observe(streams, s.routes())), endStreams: endStreams}
	if len(s.certificates) > 0 {
		f.TLSConfig = &tls.Config{GetCertificate: s.certificates.choose}
	}
	f.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			f.unused.Store(conn, nil)
		} else {
			f.unused.Delete(conn)
		}
	}
	f.RegisterOnShutdown(f.release)
	return f
}

// release ends what Shutdown would wait for in vain: streams, and connections opened ahead of need.
func (f *front) release() {
	f.endStreams()
	for conn := range f.unused.Range {
		conn.(net.Conn).Close()
	}
}

func (f *front) serve(listener net.Listener) error {
	if f.TLSConfig != nil {
		return unlessClosed(f.ServeTLS(listener, "", ""))
	}
	return unlessClosed(f.Serve(listener))
}

// drain serves on for a delay, then gives the requests in flight a time to finish.
// Agents stay connected throughout, since those requests may need them.
func (f *front) drain(ctx context.Context, delay, timeout time.Duration) {
	slog.Info("shutting down")
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := f.Shutdown(limited); errors.Is(err, context.DeadlineExceeded) {
		slog.Warn("cutting off the requests that outlasted --shutdown-timeout", "timeout", timeout.String())
	}
	f.Close()
}

// serveHTTP serves until ctx ends, which also ends every stream that is open.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := newHTTPServer(ctx, handler)
	context.AfterFunc(ctx, func() { server.Close() })
	return unlessClosed(server.Serve(listener))
}

func newHTTPServer(ctx context.Context, handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(httpLog{}, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx }, ConnContext: withPeer,
	}
}

func unlessClosed(err error) error {
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// httpLog passes net/http's complaints on. Every port scan and TCP health check fails a handshake.
type httpLog struct{}

func (httpLog) Write(line []byte) (int, error) {
	level, text := slog.LevelWarn, strings.TrimSpace(string(line))
	if strings.HasPrefix(text, "http: TLS handshake error") {
		level = slog.LevelDebug
	}
	slog.Log(context.Background(), level, text)
	return len(line), nil
}
