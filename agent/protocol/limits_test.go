package protocol

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func listenForAgents(t *testing.T) (url string, accepted <-chan *Conn) {
	conns := make(chan *Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _ := Accept(w, r) // the dial fails with it
		conns <- conn
	}))
	t.Cleanup(server.Close)
	return server.URL, conns
}

func connect(t *testing.T, url string) *Link {
	link, err := Connect(t.Context(), url, "token")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { link.Close() })
	return link
}

func TestABadStatusEndsTheConnectionAndIsNamed(t *testing.T) {
	url, accepted := listenForAgents(t)
	for payload, want := range map[string]string{
		strings.Repeat(" ", MaxFrame+1): "over the limit of 65536",
		`{"Phase": "ready"`:             "malformed status",
		`{"Ports": ["80"]}`:             "Ports",
		``:                              "malformed status",
	} {
		link, conn := connect(t, url), <-accepted
		_ = link.control.write(frameStatus, []byte(payload)) // the server may hang up first
		if _, err := conn.NextStatus(); !errors.Is(err, ErrBadMessage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", payload, err, want)
		}
		if _, err := link.NextConfig(); !errors.Is(err, ErrDisconnected) {
			t.Errorf("%.20q: the agent's end got %v", payload, err)
		}
	}
}

func TestTheServerBoundsWhatAnAgentDidNot(t *testing.T) {
	url, accepted := listenForAgents(t)
	link, conn := connect(t, url), <-accepted
	sent := Status{Problem: "\x1b]0;title\a"}
	for port := range 4 * MaxPorts {
		sent.Ports = append(sent.Ports, port)
	}
	payload, _ := json.Marshal(sent)
	if err := errors.Join(link.control.write(99, []byte("of a later version")), link.control.write(frameStatus, payload)); err != nil {
		t.Fatal(err)
	}
	if got, err := conn.NextStatus(); err != nil || len(got.Ports) != MaxPorts || got.Problem != " ]0;title " {
		t.Errorf("got %d ports, the problem %q and %v", len(got.Ports), got.Problem, err)
	}
}

func TestStreamsPastTheLimitAreRefusedByName(t *testing.T) {
	url, accepted := listenForAgents(t)
	link, conn := connect(t, url), <-accepted
	go link.Serve(func(Request) (func(Stream), error) {
		return func(stream Stream) { _, _ = io.Copy(io.Discard, stream) }, nil
	})
	for opened := range maxStreams {
		_, err := conn.Open(t.Context(), Request{})
		// The control stream is one of them.
		if last := opened == maxStreams-1; last != (err != nil) || last && !strings.Contains(err.Error(), "limit of 1024") {
			t.Fatalf("with %d open: got %v", opened, err)
		}
	}
}
