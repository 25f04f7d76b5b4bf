package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// largeCluster stands in for a Nomad with more nodes than a test can run. Only the first node ever changes.
type largeCluster struct {
	nodes            int
	calls, firstNode atomic.Int64
}

func (c *largeCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.calls.Add(1)
	node := func(id string) map[string]any {
		if id == "0" {
			return map[string]any{"ID": id, "Name": fmt.Sprint("a-", c.firstNode.Load()), "ModifyIndex": c.firstNode.Load()}
		}
		return map[string]any{"ID": id, "Name": "n-" + id}
	}
	var reply any = []any{}
	if id, one := strings.CutPrefix(r.URL.Path, "/v1/node/"); one && id != "pools" {
		reply = node(id)
	} else if r.URL.Path == "/v1/nodes" {
		var list []any
		for i := range c.nodes {
			list = append(list, node(fmt.Sprint(i)))
		}
		reply = list
	}
	w.Header().Set("X-Nomad-Index", "1")
	w.Header().Set("X-Nomad-LastContact", "0")
	_ = json.NewEncoder(w).Encode(reply)
}

func TestViewersShareOneReadingThatAsksOnlyAboutChangedNodes(t *testing.T) {
	cluster := &largeCluster{nodes: 500}
	server := httptest.NewServer(cluster)
	defer server.Close()
	client, err := nomad.New(nomad.Config{Address: server.URL, Namespaces: []string{"default"}})
	if err != nil {
		t.Fatal(err)
	}
	var surveys shared[*nomad.Survey]
	for change, wantCalls := range []int64{4 + 500, 4 + 1} {
		cluster.firstNode.Store(int64(change))
		surveys.outdated.Store(true)
		var viewers sync.WaitGroup
		for range 50 {
			viewers.Go(func() {
				survey, err := surveys.get(t.Context(), time.Hour, client.Survey)
				if err != nil || len(survey.Nodes) != 500 || survey.Nodes[0].Name != fmt.Sprint("a-", change) {
					t.Errorf("reading %d is not of the cluster as it stands: %v", change, err)
				}
			})
		}
		viewers.Wait()
		if calls := cluster.calls.Swap(0); calls != wantCalls {
			t.Errorf("reading %d took %d calls, want %d", change, calls, wantCalls)
		}
	}
}

func TestOneWatchLastsUntilTheLastViewerLeaves(t *testing.T) {
	var v viewers
	watches := make(chan context.Context, 2)
	first, leaveFirst := context.WithCancel(t.Context())
	second, leaveSecond := context.WithCancel(t.Context())
	for _, viewer := range []context.Context{first, second} {
		v.join(viewer, func(ctx context.Context) { watches <- ctx })
	}
	watch := <-watches
	if leaveFirst(); watch.Err() != nil {
		t.Error("the watch ended with the viewer who began it")
	}
	leaveSecond()
	if <-watch.Done(); len(watches) > 0 {
		t.Error("the second viewer got a watch of their own")
	}
}

func TestPick(t *testing.T) {
	nodes := []wire.Node{{ID: "aaaaaaaa-1", Name: "twin"}, {ID: "bbbbbbbb-2", Name: "twin"}, {ID: "cccccccc-3", Name: "Solo"}}
	for rule, tc := range map[string]struct {
		ref, id string
		err     error
	}{
		"a name in any case":             {"solo", "cccccccc-3", nil},
		"the start of an ID":             {"BBBBBBBB", "bbbbbbbb-2", nil},
		"too short a start is no ID":     {"c", "", model.ErrNotFound},
		"a name of two nodes is refused": {"twin", "", model.ErrConflict},
	} {
		if got, err := pick(nodes, tc.ref); got.ID != tc.id || !errors.Is(err, tc.err) {
			t.Errorf("%s: pick(%q) = %q, %v", rule, tc.ref, got.ID, err)
		}
	}
}

func TestFate(t *testing.T) {
	for rule, tc := range map[string]struct {
		space    model.Space
		move     *nomad.Move
		reason   string
		stranded bool
	}{
		"a pin holds, although the running job predates it": {model.Space{PinnedNodeID: "n"}, &nomad.Move{}, "pinned", true},
		"a stopped space is stranded by its pin":            {model.Space{PinnedNodeID: "n"}, nil, "pinned", true},
		"a node's own host volume stays behind":             {model.Space{}, &nomad.Move{Leaves: []string{"scratch"}}, `"scratch", and what is in this node's stays`, false},
	} {
		if reason, stranded := fate(&tc.space, "n", nil, tc.move); !strings.Contains(reason, tc.reason) || stranded != tc.stranded {
			t.Errorf("%s: got %q, stranded %t", rule, reason, stranded)
		}
	}
}
