package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func TestStorageThatNomadNeverRegisteredIsErasedWithItsSpace(t *testing.T) {
	t.Parallel()
	n := nomadtest.Start(t, nomadtest.Options{CSI: true})
	proxy, created := httputil.NewSingleHostReverseProxy(must(url.Parse(n.Address))(t)), make(chan struct{})
	var withheld, cutOff atomic.Bool
	link := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case cutOff.Load():
			w.WriteHeader(http.StatusGatewayTimeout)
		case strings.HasSuffix(r.URL.Path, "/create") && !withheld.Swap(true):
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			close(created)
			<-r.Context().Done()
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(link.Close)
	s := startServer(t, serverOptions{Env: []string{"NOMAD_ADDR=" + link.URL, "NOMAD_TOKEN=" + n.Token}, Listen: ownAddress()})
	stored := func() []string { return must(filepath.Glob(filepath.Join(n.Dir, "csi", "volumes", "yurt-*")))(t) }
	me := s.Admin
	space := me.BeginSpace(t, me.NewTemplate(t, onPluginHCL))

	<-created
	s.Signal(t, syscall.SIGKILL)
	cutOff.Store(true)
	s.Start(t)
	// As when Nomad's server dies between the plugin's answer and its own record.
	check(t, n.API().CSIVolumes().Deregister(space.Volumes[0].ID, false, nil))
	if len(stored()) != 1 {
		t.Fatalf("the plugin holds %v, want the one volume", stored())
	}
	must(me.Delete(t.Context(), space.ID, client.NoWait))(t)
	cutOff.Store(false)
	if awaitGone(t, me, space.ID); len(stored()) > 0 {
		t.Errorf("the plugin still holds %v", stored())
	}
}
