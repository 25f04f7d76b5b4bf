// Package stream sends replies that arrive bit by bit, for pages and the API alike.
package stream

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// Proxies drop a connection that is silent for about a minute.
const keepAliveInterval = 25 * time.Second

// Writer sends each write at once. It is safe for concurrent use.
type Writer struct {
	mu     sync.Mutex
	to     http.ResponseWriter
	closed bool
}

// Start sends the head of a reply of the given media type.
func Start(to http.ResponseWriter, contentType string) *Writer {
	to.Header().Set("Content-Type", contentType)
	to.Header().Set("X-Accel-Buffering", "no") // nginx would hold it back
	to.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(to).Flush() // a broken connection fails the first write too
	return &Writer{to: to}
}

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, http.ErrAbortHandler
	}
	n, err := w.to.Write(p)
	if err == nil {
		err = http.NewResponseController(w.to).Flush()
	}
	return n, err
}

// Events is a stream of server-sent events.
type Events struct{ writer *Writer }

// StartEvents sends the head of an event stream. Close it before the handler returns.
func StartEvents(to http.ResponseWriter) Events {
	events := Events{Start(to, "text/event-stream")}
	time.AfterFunc(keepAliveInterval, events.keepAlive)
	return events
}

func (e Events) keepAlive() {
	if _, err := e.writer.Write([]byte(":\n\n")); err == nil {
		time.AfterFunc(keepAliveInterval, e.keepAlive)
	}
}

// Send sends one event. No line break in data can end it early.
func (e Events) Send(name string, data []byte) error {
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r"), nil), []byte("\n"), []byte("\ndata: "))
	_, err := fmt.Fprintf(e.writer, "event: %s\ndata: %s\n\n", name, data)
	return err
}

// Close ends the stream.
func (e Events) Close() {
	e.writer.mu.Lock()
	defer e.writer.mu.Unlock()
	e.writer.closed = true
}
