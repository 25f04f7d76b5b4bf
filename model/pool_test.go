package model

import (
	"errors"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
)

func TestADoubtedWarmSpaceIsNeverErased(t *testing.T) {
	db, _, _ := openWithSpace(t)
	check(t, db.Change(t.Context(), System, func(tx *Tx) error {
		for _, id := range []string{"doubted", "vouched"} {
			space := &Space{ID: id, Name: id, TemplateID: "t", Version: 1, Variables: wire.Values{}, NodeID: "n"}
			space.Want(WantRunning)
			home := Volume{ID: id, Scope: wire.PerSpace, Name: "home", Type: "csi", Source: id, NomadID: id}
			warm := &WarmSpace{SpaceID: id, TemplateID: "t"}
			if err := errors.Join(tx.AddSpace(space), tx.AddVolume(&home), tx.SetVolumes(space, []Volume{home}), tx.AddWarmSpace(warm)); err != nil {
				return err
			}
		}
		return errors.Join(tx.DoubtWarmSpaces(), tx.VouchFor(WarmSpace{SpaceID: "vouched"}), tx.RetireWarmSpaces("n"))
	}))
	warm, err := db.Read(t.Context()).WarmSpaces("t")
	if err != nil || len(warm) != 2 {
		t.Fatalf("got %+v, %v", warm, err)
	}
	for _, w := range warm {
		if !w.Retired || (w.Space.Wanted == WantDeleted) != (w.SpaceID == "vouched") {
			t.Errorf("on a node out of service, %+v is wanted %s", w, w.Space.Wanted)
		}
	}

	check(t, db.Change(t.Context(), System, func(tx *Tx) error { return tx.AbandonWarmSpaces(&Template{ID: "t"}) }))
	for id, kept := range map[string]bool{"doubted": true, "vouched": false} {
		_, err := db.Read(t.Context()).Tombstone(id)
		check(t, err)
		home, err := db.Read(t.Context()).Volume(id)
		check(t, err)
		if home.Stray() != kept || home.Erasing == kept {
			t.Errorf("with its template gone, the volume of %s is %+v", id, home)
		}
	}
}
