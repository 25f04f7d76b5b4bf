package server

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// offering is a server of some release, with a disk of its own.
func offering(t *testing.T, db *model.DB, release string, now time.Time) *archives {
	t.Helper()
	a := &archives{db: db, dir: t.TempDir(), current: checksum([]byte(release))}
	check(t, a.writeCopy(a.current, []byte(release)))
	check(t, a.offer(t.Context(), now))
	return a
}

func wantArchive(t *testing.T, a *archives, release string, status int) {
	t.Helper()
	router, reply := newRouter(nil), httptest.NewRecorder()
	router.GET(archivePath+":name", a.serve)
	router.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, archivePath+checksum([]byte(release))+".tar", nil))
	if reply.Code != status || status == http.StatusOK && reply.Body.String() != release {
		t.Errorf("the archive of %q: got %d %q, want status %d", release, reply.Code, reply.Body, status)
	}
}

func emptyDatabase(t *testing.T) *model.DB {
	db, err := model.Open(t.Context(), pgtest.Location(t))
	check(t, err)
	t.Cleanup(db.Close)
	return db
}

func TestAnyServerHasAnyReleasesArchive(t *testing.T) {
	db, now := emptyDatabase(t), model.Now()
	older, newer := offering(t, db, "older", now), offering(t, db, "newer", now)
	wantArchive(t, older, "newer", http.StatusOK)
	wantArchive(t, newer, "older", http.StatusOK)
	wantArchive(t, newer, "unheard of", http.StatusNotFound)

	check(t, newer.writeCopy(checksum([]byte("only on disk")), []byte("only on disk")))
	check(t, newer.offer(t.Context(), now))
	wantArchive(t, older, "only on disk", http.StatusOK)
	if copies, err := os.ReadDir(newer.dir); len(copies) != 1 {
		t.Errorf("the folder holds %v (%v), want only the server's own archive", copies, err)
	}
}

func TestArchivesLastWhileTheyAreNeeded(t *testing.T) {
	db, now := emptyDatabase(t), model.Now()
	for release, goal := range map[string]model.Goal{"runs": model.WantRunning, "stopped": model.WantStopped} {
		offering(t, db, release, now)
		addLaunch(t, db, release, goal)
	}
	offering(t, db, "unused", now)
	longRunning := offering(t, db, "still served", now)

	later := now.Add(offerLifetime + time.Hour)
	check(t, longRunning.offer(t.Context(), later.Add(-offerInterval)))
	offering(t, db, "newest", later)
	stored, err := db.Read(t.Context()).AgentArchiveSums()
	check(t, err)
	for release, want := range map[string]bool{"runs": true, "still served": true, "newest": true, "stopped": false, "unused": false} {
		if got := slices.Contains(stored, checksum([]byte(release))); got != want {
			t.Errorf("the archive of %q is stored: got %v, want %v", release, got, want)
		}
	}
}

func addLaunch(t *testing.T, db *model.DB, release string, goal model.Goal) {
	check(t, db.Change(t.Context(), model.Observer, func(tx *model.Tx) error {
		template := &model.Template{ID: model.NewID(), Name: release}
		space := &model.Space{ID: model.NewID(), Name: release, TemplateID: template.ID, Version: 1, Variables: wire.Values{}, Wanted: goal}
		version := &model.TemplateVersion{ID: model.NewID(), TemplateID: template.ID, Number: 1, Files: map[string]string{}}
		return errors.Join(tx.SaveTemplate(template), tx.AddVersion(version), tx.AddSpace(space),
			tx.SaveLaunch(&model.Launch{SpaceID: space.ID, Job: `{"checksum":"sha256:` + checksum([]byte(release)) + `"}`}))
	}))
}
