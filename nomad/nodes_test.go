package nomad

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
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

func TestSurveyAsksOnlyAboutChangedNodes(t *testing.T) {
	cluster := &largeCluster{nodes: 500}
	server := httptest.NewServer(cluster)
	defer server.Close()
	client, err := New(Config{Address: server.URL, Namespaces: []string{"default"}})
	if err != nil {
		t.Fatal(err)
	}
	var survey *Survey
	for change, wantCalls := range []int64{4 + 500, 4 + 1} {
		cluster.firstNode.Store(int64(change))
		survey, err = client.Survey(t.Context(), survey)
		if err != nil || len(survey.Nodes) != 500 || survey.Nodes[0].Name != fmt.Sprint("a-", change) {
			t.Fatalf("survey %d is not of the cluster as it stands: %v", change, err)
		}
		if calls := cluster.calls.Swap(0); calls != wantCalls {
			t.Errorf("survey %d took %d calls, want %d", change, calls, wantCalls)
		}
	}
}
