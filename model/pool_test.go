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
			if err := errors.Join(tx.AddSpace(space), tx.AddWarmSpace(&WarmSpace{SpaceID: id, TemplateID: "t"})); err != nil {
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
	for id, want := range map[string]error{"doubted": ErrNotFound, "vouched": nil} {
		if _, err := db.Read(t.Context()).Tombstone(id); !errors.Is(err, want) {
			t.Errorf("with its template gone, the tombstone of %s gives %v, want %v", id, err, want)
		}
	}
}
