package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/model"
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
	volume, _, err := n.API().CSIVolumes().Info(space.Volumes[0].ID, nil)
	check(t, err)
	// As when Nomad's server dies between the plugin's answer and its own record.
	leaveOnlyInPlugin := func() {
		t.Helper()
		if check(t, n.API().CSIVolumes().Deregister(volume.ID, false, nil)); len(stored()) != 1 {
			t.Fatalf("the plugin holds %v, want the one volume", stored())
		}
	}
	leaveOnlyInPlugin()
	must(me.Delete(t.Context(), space.ID, client.NoWait))(t)
	cutOff.Store(false)
	if awaitGone(t, me, space.ID); len(stored()) > 0 {
		t.Errorf("the plugin still holds %v", stored())
	}

	t.Log("a node passes the unanswered request on late")
	cutOff.Store(true)
	_, _, err = n.API().CSIVolumes().Create(&api.CSIVolume{
		ID: volume.ID, Name: volume.Name, PluginID: volume.PluginID, RequestedCapabilities: volume.RequestedCapabilities,
	}, nil)
	check(t, err)
	leaveOnlyInPlugin()
	cutOff.Store(false)
	check(t, s.OpenDB(t).Change(t.Context(), model.Observer, func(tx *model.Tx) error { // in place of a wait of two minutes
		return tx.EditVolume(space.Volumes[0].Volume, func(volume *model.Volume) error { volume.AttemptedUntil = new(model.Now()); return nil })
	}))
	await.Until(t, "the volume is erased again", func() error {
		if left := must(me.Volumes(t.Context(), true))(t); len(left)+len(stored()) > 0 {
			return fmt.Errorf("%+v are listed, and the plugin holds %v", left, stored())
		}
		return nil
	})
}
