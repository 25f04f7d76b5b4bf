package nomad

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func TestHundredsOfCallsShareAFewConnections(t *testing.T) {
	n := nomadtest.Start(t, nomadtest.Options{ServerOnly: true})
	address, _ := url.Parse(n.Address)
	var opened atomic.Int32
	counter := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(address))
	counter.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	counter.Start()
	defer counter.Close()
	c, err := New(Config{Address: counter.URL, Token: n.Token, Namespaces: []string{"default"}})
	if err != nil {
		t.Fatal(err)
	}

	var spaces sync.WaitGroup
	for i := range 300 {
		spaces.Go(func() {
			ref := JobRef{SpaceID: strconv.Itoa(i), Namespace: "default"}
			if _, err := c.Observe(t.Context(), ref); err != nil {
				t.Error(err)
			}
			if err := c.Stop(t.Context(), ref); err != nil {
				t.Error(err)
			}
		})
	}
	// Nomad answers 429 past 100, and followed logs need their share of those.
	if spaces.Wait(); opened.Load() > 100-2*maxFollowedLogs {
		t.Errorf("600 calls opened %d connections", opened.Load())
	}
}
