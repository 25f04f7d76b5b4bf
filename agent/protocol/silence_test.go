package protocol

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestTheServerDropsASilentAgentAndKeepsOneThatOnlyPings(t *testing.T) {
	t.Parallel()
	accepted := make(chan *Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _ := Accept(w, r) // the dial fails with it
		accepted <- conn
	}))
	defer server.Close()
	link, err := Connect(t.Context(), server.URL, "token")
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	pinging := <-accepted

	silent, err := dial(t.Context(), server.URL, http.Header{"Sec-Websocket-Protocol": {Version}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	if _, err := (<-accepted).NextStatus(); !errors.Is(err, ErrDisconnected) {
		t.Errorf("the silent agent's connection gave %v", err)
	}
	if err := link.Report(Status{Phase: PhaseReady}); err != nil {
		t.Fatal(err)
	}
	if status, err := pinging.NextStatus(); err != nil || status.Phase != PhaseReady {
		t.Errorf("the agent that had connected earlier reported %+v, %v", status, err)
	}
}
