package nodes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// A stand-in for Nomad lets the test call a drain off at the one moment that matters.
func TestADrainThatIsCalledOffNeverReachesNomad(t *testing.T) {
	db, err := model.Open(t.Context(), filepath.Join(t.TempDir(), "yurt.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	change := func(write func(*model.Tx) error) {
		if err := db.Change(t.Context(), model.System, write); err != nil {
			t.Error(err)
		}
	}
	drained := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/drain") {
			drained <- r.URL.Path
		} else {
			change(func(tx *model.Tx) error { return tx.RemovePendingDrain("enabled") })
		}
		w.Header().Set("X-Nomad-Index", "1")
		w.Header().Set("X-Nomad-LastContact", "0")
		fmt.Fprint(w, "null")
	}))
	defer server.Close()
	client, err := nomad.New(nomad.Config{Address: server.URL, Namespaces: []string{"default"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"enabled", "due"} {
		change(func(tx *model.Tx) error {
			return tx.PutPendingDrain(model.PendingDrain{NodeID: id, Deadline: time.Hour})
		})
	}
	if err := (&Service{DB: db, Nomad: client}).startDueDrains(t.Context()); err != nil || len(drained) != 1 || <-drained != "/v1/node/due/drain" {
		t.Errorf("want only the due node drained; the error is %v", err)
	}
}
