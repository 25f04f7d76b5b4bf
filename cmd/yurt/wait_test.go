package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

type reply struct {
	status int
	body   string
}

// The replies of a proxy whose server is restarting, and a refusal by Yurt itself.
var (
	noRoute    = reply{http.StatusNotFound, "404 page not found"}
	badGateway = reply{http.StatusBadGateway, ""}
	signedOut  = reply{http.StatusUnauthorized, `{"title": "Unauthorized", "detail": "the token has been revoked"}`}
)

// behindProxy is a session whose requests get these replies in turn, and then a refusal.
func behindProxy(t *testing.T, replies ...reply) *session {
	queue := make(chan reply, len(replies))
	for _, next := range replies {
		queue <- next
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		next := signedOut
		select {
		case next = <-queue:
		default:
		}
		w.WriteHeader(next.status)
		fmt.Fprint(w, next.body)
	}))
	t.Cleanup(proxy.Close)
	return &session{&console.Console{Out: io.Discard, Err: io.Discard}, &client.Client{URL: proxy.URL}}
}

func TestADrainIsFollowedAcrossARestart(t *testing.T) {
	s := behindProxy(t, reply{http.StatusOK, `{"state": "draining"}`}, badGateway, noRoute, reply{http.StatusOK, `{"state": "out of service"}`})
	if node, err := s.awaitDrain(t.Context(), wire.Node{ID: "worker"}); err != nil || node.State != wire.NodeOutOfService {
		t.Errorf("the node is %q, with the error %v", node.State, err)
	}
}

func TestAWaitForAVolumeEndsOnlyAtYurtsOwnWord(t *testing.T) {
	erasing := wire.Volume{ID: "home", State: wire.Erasing}
	if _, err := behindProxy(t, noRoute).awaitVolume(t.Context(), erasing, volumeStage); client.Status(err) != signedOut.status {
		t.Errorf("after a proxy's 404 and a refusal, got %v", err)
	}
	gone := reply{http.StatusNotFound, `{"title": "Not Found", "detail": "there is no such volume"}`}
	if _, err := behindProxy(t, gone).awaitVolume(t.Context(), erasing, volumeStage); !errors.Is(err, client.ErrDeleted) {
		t.Errorf("after Yurt's 404, got %v", err)
	}
}

func TestAListIsWatchedAcrossARestart(t *testing.T) {
	snapshot := reply{http.StatusOK, ": still here\n\nevent: snapshot\ndata: {\"type\": \"snapshot\"}\n\n"}
	snapshots := 0
	err := behindProxy(t, snapshot, noRoute, snapshot).watchList(t.Context(), wire.SpaceQuery{}, func(event wire.ListEvent) error {
		if event.Type == wire.ListSnapshot {
			snapshots++
		}
		return nil
	})
	if snapshots != 2 || client.Status(err) != signedOut.status {
		t.Errorf("it saw %d snapshots, and ended with %v", snapshots, err)
	}
}

func TestASpaceThatGotReadySinceItRefusedIsTriedAgain(t *testing.T) {
	notYet := reply{http.StatusConflict, `{"title": "Conflict", "detail": "it is starting"}`}
	running := reply{http.StatusOK, `{"id": "k3xq", "state": "running"}`}
	if _, err := behindProxy(t, notYet, running).enter(t.Context(), "api", protocol.Request{}); client.Status(err) != signedOut.status {
		t.Errorf("entering ended with %v, and not with the answer to a second try", err)
	}
	s := behindProxy(t, notYet, running, running)
	connect := func() (wire.Space, error) { return s.api.Space(t.Context(), "api") }
	if _, err := waking(t.Context(), s, "api", sshOptions{}, connect); err != nil {
		t.Errorf("waking ended with %v", err)
	}
}
