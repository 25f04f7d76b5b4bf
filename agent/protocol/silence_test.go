package protocol

import (
	"errors"
	"net/http"
	"testing"
)

func TestTheServerDropsASilentAgentAndKeepsOneThatOnlyPings(t *testing.T) {
	t.Parallel()
	url, accepted := listenForAgents(t)
	link, pinging := connect(t, url), <-accepted

	silent, err := dial(t.Context(), url, http.Header{"Sec-Websocket-Protocol": {Version}}, nil)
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
