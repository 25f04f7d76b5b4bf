package protocol

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

// Link is the agent's end of its connection. It is safe for concurrent use.
type Link struct{ *mux }

// Connect dials the server whose base URL is given, presenting token.
func Connect(ctx context.Context, baseURL, token string, options ...DialOption) (*Link, error) {
	header := http.Header{"Authorization": {"Bearer " + token}, "Sec-Websocket-Protocol": {Version}}
	stream, err := dial(ctx, baseURL+Path, header, options)
	if err != nil {
		return nil, err
	}
	m, err := newMux(stream, false)
	if err != nil {
		return nil, err
	}
	return &Link{m}, nil
}

// NextConfig waits for the newest configuration. An error means that the connection has ended.
func (l *Link) NextConfig() (config Config, err error) {
	payload, err := l.next()
	if err == nil {
		err = json.Unmarshal(payload, &config)
	}
	return config, err
}

// Report sends the space's state.
func (l *Link) Report(status Status) error {
	status.Clock = time.Now()
	return l.control.writeJSON(frameStatus, status.Bounded(status.Clock), MaxFrame)
}

// OpenKeyAgent starts a stream on which the server speaks the ssh-agent protocol.
func (l *Link) OpenKeyAgent() (Stream, error) { return l.track(l.session.OpenStream()) }

// Handler prepares a request. It returns the function that serves the stream, or
// the reason for refusing it. That function is always called, so it may own
// resources, and the stream is closed when it returns.
type Handler func(Request) (serve func(Stream), err error)

// Serve handles each of the server's streams in a goroutine, until the connection ends.
func (l *Link) Serve(handle Handler) {
	for {
		stream, err := l.track(l.session.AcceptStream())
		if err != nil {
			return
		}
		go answer(stream, handle)
	}
}

func answer(stream Stream, handle Handler) {
	defer stream.Close()
	var request Request
	_, payload, err := (&FrameReader{r: stream, limit: maxServerFrame}).Next()
	if err != nil || json.Unmarshal(payload, &request) != nil {
		return
	}
	serve, err := handle(request)
	if err != nil {
		_ = NewFrameWriter(stream).write(frameAnswer, []byte(plainText(err.Error())))
		return
	}
	_ = NewFrameWriter(stream).write(frameAnswer, nil) // serve meets the same error
	serve(stream)
}
