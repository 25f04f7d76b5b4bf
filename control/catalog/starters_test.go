package catalog

import (
	"testing"

	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates/starters"
)

func TestTheShellFollowsTheMachineUntilItIsEdited(t *testing.T) {
	db, err := model.Open(t.Context(), pgtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := Service{DB: db}
	wantAfterAStart := func(ownNetwork bool, version int) {
		t.Helper()
		if err := s.InstallShell(t.Context(), starters.Machine{Driver: "exec", OwnNetwork: ownNetwork}); err != nil {
			t.Fatal(err)
		}
		if shell, err := db.Read(t.Context()).TemplateNamed(starters.ShellName); err != nil || shell.Published != version {
			t.Fatalf("got %+v, %v; want version %d", shell, err, version)
		}
	}
	wantAfterAStart(false, 1)
	wantAfterAStart(false, 1)
	wantAfterAStart(true, 2)

	if err := db.Change(t.Context(), model.Actor{Name: "ana", Role: model.Admin}, func(tx *model.Tx) error {
		_, err := store(tx, starters.ShellName, &model.TemplateVersion{Files: map[string]string{"shell.hcl": "hers"}})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	wantAfterAStart(false, 3)
}
