package protocol

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

const (
	muxHeaderSize = 12
	acceptBacklog = 32
	// streamWindow is the most that a stream buffers for a reader that has stalled.
	streamWindow = 1 << 20
	// The agent pings and the server listens for that, so either notices a dead peer within the sum of these two.
	pingInterval = 5 * time.Second
	pingTimeout  = 10 * time.Second
)

// ErrDisconnected means that the connection between server and agent has ended.
var ErrDisconnected = errors.New("the connection between the server and the space has ended")

// mux is what both ends of an agent's connection share: yamux streams, and one
// control stream. yamux can only half-close a stream, so a full close is
// announced on the control stream, where no unread data can hold it up.
type mux struct {
	session *yamux.Session
	control *FrameWriter
	latest  chan []byte // the peer's newest Config or Status, until it is taken

	ended context.Context
	end   context.CancelCauseFunc

	mu      sync.Mutex
	streams map[uint32]*muxStream
	// unclaimed holds the last closes of unknown streams: one can overtake the accepting of its stream.
	unclaimed []uint32
}

// newMux starts one end. The server opens the control stream, and the agent accepts it.
func newMux(conn *socket, isServer bool) (*mux, error) {
	config := &yamux.Config{
		AcceptBacklog:          acceptBacklog,
		EnableKeepAlive:        !isServer,
		KeepAliveInterval:      pingInterval,
		ConnectionWriteTimeout: pingTimeout,
		MaxStreamWindowSize:    streamWindow,
		LogOutput:              io.Discard,
	}
	start, first, limit := yamux.Client, (*yamux.Session).AcceptStream, uint32(maxServerFrame)
	if isServer {
		start, first, limit = yamux.Server, (*yamux.Session).OpenStream, MaxFrame
	}
	session, err := start(&muxTransport{socket: conn, awaitsPings: isServer}, config)
	if err != nil {
		conn.Close()
		return nil, err
	}
	control, err := first(session)
	if err != nil {
		session.Close()
		return nil, err
	}
	m := &mux{session: session, control: NewFrameWriter(control), latest: make(chan []byte, 1), streams: map[uint32]*muxStream{}}
	m.ended, m.end = context.WithCancelCause(context.Background())
	go m.readControl(&FrameReader{r: control, limit: limit})
	return m, nil
}

// Close ends the connection and all of its streams.
func (m *mux) Close() error {
	defer m.end(ErrDisconnected)
	return m.session.Close()
}

func (m *mux) readControl(frames *FrameReader) {
	defer m.Close()
	for {
		kind, payload, err := frames.Next()
		switch {
		case errors.Is(err, ErrBadMessage):
			m.end(err)
			return
		case err != nil:
			return
		case kind == frameClosed && len(payload) == 4:
			m.peerClosed(binary.BigEndian.Uint32(payload))
		case kind == frameConfig || kind == frameStatus:
			select {
			case <-m.latest:
			default:
			}
			m.latest <- append([]byte(nil), payload...)
		}
	}
}

// next waits for a Config or Status, and yields one that came just before the end.
func (m *mux) next() ([]byte, error) {
	select {
	case payload := <-m.latest:
		return payload, nil
	case <-m.ended.Done():
	}
	select {
	case payload := <-m.latest:
		return payload, nil
	default:
		return nil, context.Cause(m.ended)
	}
}

func (m *mux) peerClosed(id uint32) {
	m.mu.Lock()
	s := m.streams[id]
	if s == nil {
		m.unclaimed = append(m.unclaimed[max(0, len(m.unclaimed)-4*acceptBacklog):], id)
	}
	m.mu.Unlock()
	if s != nil {
		s.abandon()
	}
}

// track takes the result of opening or accepting a yamux stream.
func (m *mux) track(raw *yamux.Stream, err error) (Stream, error) {
	if err != nil {
		return nil, ErrDisconnected
	}
	s := &muxStream{Stream: raw, mux: m}
	s.gone, s.leave = context.WithCancel(m.ended)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.streams[raw.StreamID()] = s
	if slices.Contains(m.unclaimed, raw.StreamID()) {
		go s.abandon()
	}
	return s, nil
}

type muxStream struct {
	*yamux.Stream
	mux    *mux
	closed atomic.Bool
	gone   context.Context
	leave  context.CancelFunc
}

func (s *muxStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	switch {
	case s.closed.Load():
		return 0, net.ErrClosed
	case errors.Is(err, io.EOF) && s.mux.session.IsClosed():
		return n, ErrDisconnected // yamux would pass a cut-off stream for a complete one
	}
	return n, err
}

func (s *muxStream) CloseWrite() error { return s.Stream.Close() }

func (s *muxStream) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	s.leave()
	s.mux.mu.Lock()
	delete(s.mux.streams, s.StreamID())
	s.mux.mu.Unlock()
	_ = s.SetDeadline(time.Unix(1, 0))
	go func() { // a stalled connection must not hold up the caller
		_ = s.Stream.Close()
		_ = s.mux.control.write(frameClosed, binary.BigEndian.AppendUint32(nil, s.StreamID()))
	}()
	return nil
}

func (s *muxStream) abandon() {
	s.leave()
	_ = s.CloseWrite() // wakes a writer that waits for room
}

func (s *muxStream) Gone() <-chan struct{} { return s.gone.Done() }

// muxTransport joins the header and the body of a data frame, which yamux writes
// apart, so that a keystroke costs one packet and one wake-up.
type muxTransport struct {
	*socket
	header      []byte
	awaitsPings bool
}

func (t *muxTransport) Read(p []byte) (int, error) {
	if t.awaitsPings {
		_ = t.SetReadDeadline(time.Now().Add(pingInterval + pingTimeout)) // the read meets the same error
	}
	return t.socket.Read(p)
}

func (t *muxTransport) Write(p []byte) (int, error) {
	const dataFrame = 0
	if len(t.header) == 0 && len(p) == muxHeaderSize && p[1] == dataFrame && binary.BigEndian.Uint32(p[8:]) > 0 {
		t.header = append(t.header, p...)
		return len(p), nil
	}
	err := t.send(t.header, p)
	t.header = t.header[:0]
	return len(p), err
}

// Close does not linger: the peer may be dead.
func (t *muxTransport) Close() error {
	t.leave()
	return t.Conn.Close()
}
