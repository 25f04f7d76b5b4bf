package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"
)

// These bound the memory that one space can make the server hold.
const (
	maxStreams      = 1024
	maxAgentStreams = 64
)

// Conn is the server's end of an agent's connection. It is safe for concurrent use.
type Conn struct {
	*mux
	statusRate *rate.Limiter
	lag        atomic.Pointer[time.Duration] // of the agent's clock
}

// Accept takes over the request of an agent whose identity the caller has
// checked. After an error the HTTP reply has been sent.
func Accept(w http.ResponseWriter, r *http.Request) (*Conn, error) {
	if !slices.Contains(websocket.Subprotocols(r), Version) {
		err := errors.New("this server needs an agent that speaks " + Version + "; restart the space to get one")
		http.Error(w, err.Error(), http.StatusUpgradeRequired)
		return nil, err
	}
	stream, err := upgrade(w, r, Version)
	if err != nil {
		return nil, err
	}
	m, err := newMux(stream, true)
	if err != nil {
		return nil, err
	}
	return &Conn{mux: m, statusRate: rate.NewLimiter(10, 20)}, nil
}

// Configure sends the agent its configuration. The agent opens no stream before the first one.
func (c *Conn) Configure(config Config) error {
	return c.control.writeJSON(frameConfig, config, maxServerFrame)
}

// NextStatus waits for the space's state to change and returns the newest, at most
// about ten times a second. An error means that the connection has ended.
func (c *Conn) NextStatus() (Status, error) {
	_ = c.statusRate.Wait(c.ended) // next reports the end
	payload, err := c.next()
	if err != nil {
		return Status{}, err
	}
	var status Status
	if err := json.Unmarshal(payload, &status); err != nil {
		c.Close()
		return Status{}, fmt.Errorf("%w: a malformed status: %w", ErrBadMessage, err)
	}
	now := time.Now()
	return c.onOurClock(status, now).Bounded(now), nil
}

// onOurClock keeps a node whose clock is wrong from making a busy space look idle. The
// lag is measured once, or the delay of each report would pass for activity.
func (c *Conn) onOurClock(status Status, now time.Time) Status {
	if !status.Clock.IsZero() {
		c.lag.CompareAndSwap(nil, new(now.Sub(status.Clock).Truncate(time.Second)))
		lag := *c.lag.Load()
		status.LastActive, status.LastUsed, status.Clock = status.LastActive.Add(lag), status.LastUsed.Add(lag), time.Time{}
	}
	return status
}

// Open starts a stream. The context bounds the opening only. If the agent
// declines, the error is a *RefusedError.
func (c *Conn) Open(ctx context.Context, request Request) (Stream, error) {
	if c.session.NumStreams() >= maxStreams {
		return nil, &RefusedError{fmt.Sprintf("the space has reached its limit of %d open connections", maxStreams)}
	}
	type result struct {
		stream Stream
		err    error
	}
	opened := make(chan result)
	go func() { // yamux's OpenStream cannot be cancelled
		stream, err := c.open(ctx, request)
		select {
		case opened <- result{stream, err}:
		case <-ctx.Done():
			if err == nil {
				stream.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		if r.err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return r.stream, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Conn) open(ctx context.Context, request Request) (Stream, error) {
	stream, err := c.track(c.session.OpenStream())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	if err := ask(stream, request); err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

func ask(stream Stream, request Request) error {
	if err := NewFrameWriter(stream).writeJSON(frameRequest, request, maxServerFrame); err != nil {
		return err
	}
	_, refusal, err := NewFrameReader(stream).Next()
	if err != nil {
		return fmt.Errorf("waiting for the space's answer: %w", err)
	}
	if len(refusal) > 0 {
		return &RefusedError{plainText(string(refusal))}
	}
	return nil
}

// AcceptKeyAgent waits for a program in the space to connect to SSH_AUTH_SOCK.
// The caller serves the ssh-agent protocol on the stream and closes it. Call it
// in a loop for every connection, or those programs hang. An error means that
// the connection has ended.
func (c *Conn) AcceptKeyAgent() (Stream, error) {
	for c.streamsHeldByAgent() > maxAgentStreams && c.ended.Err() == nil {
		time.Sleep(50 * time.Millisecond) // yamux does not announce the end of a stream
	}
	return c.track(c.session.AcceptStream())
}

// streamsHeldByAgent counts the streams that the agent opened, or has not let go of.
func (c *Conn) streamsHeldByAgent() int {
	held := c.session.NumStreams()
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := range c.streams {
		if id%2 == 0 { // yamux gives the server's streams even IDs
			held--
		}
	}
	return held
}
