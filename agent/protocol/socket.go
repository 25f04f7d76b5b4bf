package protocol

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// heartbeatInterval is well below the minute after which proxies drop an idle connection.
	heartbeatInterval = 10 * time.Second
	// lingerLimit is how long a slow reader, such as a pager, may take over the last bytes.
	lingerLimit = time.Hour
)

// socket is a Stream over a WebSocket. Messages carry bytes, their boundaries
// mean nothing, and an empty one ends its direction. As with TLS, a deadline
// that passes breaks the stream for good.
type socket struct {
	net.Conn // the connection under the WebSocket
	ws       *websocket.Conn

	readMu  sync.Mutex
	message io.Reader
	readErr error

	writeMu     sync.Mutex
	writeClosed bool

	closeOnce      sync.Once
	gone, broken   context.Context
	leave, breakUp context.CancelFunc
}

func newSocket(ws *websocket.Conn) *socket {
	s := &socket{Conn: ws.NetConn(), ws: ws}
	s.broken, s.breakUp = context.WithCancel(context.Background())
	s.gone, s.leave = context.WithCancel(s.broken)
	return s
}

// keptAlive takes the result of a handshake for a stream that may be silent for long.
func keptAlive(s *socket, err error) (Stream, error) {
	if err != nil {
		return nil, err
	}
	go s.heartbeat()
	return s, nil
}

// heartbeat sends pongs, not pings: they need no answer, so a peer that has
// stopped reading for a while is not taken for dead.
func (s *socket) heartbeat() {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.gone.Done():
			return
		case <-ticker.C:
			if s.ws.WriteControl(websocket.PongMessage, nil, time.Time{}) != nil {
				s.breakUp()
			}
		}
	}
}

func (s *socket) Read(p []byte) (n int, err error) {
	s.readMu.Lock()
	defer s.readMu.Unlock()
	for n == 0 && len(p) > 0 && s.readErr == nil {
		n, s.readErr = s.readMessage(p)
	}
	if n > 0 {
		return n, nil
	}
	return 0, s.readErr
}

// readMessage fills p up to the end of a message, so that what was written in
// one piece is passed on in one piece.
func (s *socket) readMessage(p []byte) (n int, err error) {
	fresh := s.message == nil
	if fresh {
		if _, s.message, err = s.ws.NextReader(); err != nil {
			s.leave()
			if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway, websocket.CloseNoStatusReceived) {
				err = io.EOF
			}
			return 0, err
		}
	}
	for n < len(p) && err == nil {
		var more int
		more, err = s.message.Read(p[n:])
		n += more
	}
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	s.message = nil
	if fresh && n == 0 {
		go s.awaitDeparture()
		return 0, io.EOF
	}
	return n, nil
}

// awaitDeparture notices a peer that leaves after it has ended its direction.
func (s *socket) awaitDeparture() {
	_, _, _ = s.ws.NextReader()
	s.leave()
}

func (s *socket) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := s.send(nil, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *socket) CloseWrite() error { return s.send(nil, nil) }

// send writes head and body as one message.
func (s *socket) send(head, body []byte) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.writeClosed {
		return net.ErrClosed
	}
	if len(head) == 0 {
		s.writeClosed = len(body) == 0
		return s.ws.WriteMessage(websocket.BinaryMessage, body)
	}
	w, err := s.ws.NextWriter(websocket.BinaryMessage)
	if err != nil {
		return err
	}
	_, _ = w.Write(head) // Close reports an error of either write
	_, _ = w.Write(body)
	return w.Close()
}

// Close delivers what has been written, unless it interrupts a Write.
func (s *socket) Close() error {
	s.closeOnce.Do(func() {
		s.leave()
		if !s.writeMu.TryLock() {
			s.Conn.Close()
			return
		}
		s.writeClosed = true
		s.writeMu.Unlock()
		_ = s.SetReadDeadline(time.Unix(1, 0))
		go s.linger()
	})
	return nil
}

// linger keeps the connection until the peer has closed too. Closing it with
// input unread would reset it, and the peer would lose the end of the output.
func (s *socket) linger() {
	defer s.Conn.Close()
	deadline := time.Now().Add(lingerLimit)
	s.readMu.Lock()
	s.readErr = net.ErrClosed
	s.readMu.Unlock()
	_ = s.SetReadDeadline(deadline)
	go func() {
		_ = s.ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), deadline)
		closeWrite(s.Conn)
	}()
	_, _ = io.Copy(io.Discard, s.Conn)
}

func (s *socket) SetDeadline(t time.Time) error {
	return errors.Join(s.SetReadDeadline(t), s.SetWriteDeadline(t))
}

// SetWriteDeadline applies from the next Write.
func (s *socket) SetWriteDeadline(t time.Time) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	return s.ws.SetWriteDeadline(t)
}

func (s *socket) Gone() <-chan struct{} { return s.gone.Done() }
