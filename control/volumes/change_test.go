package volumes

import (
	"errors"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

func TestAVolumeThatWarmSpacesUseNamesThePool(t *testing.T) {
	db, err := model.Open(t.Context(), pgtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	template := &model.Template{ID: model.NewID(), Name: "dev"}
	version := &model.TemplateVersion{ID: model.NewID(), TemplateID: template.ID, Number: 1, Files: map[string]string{}}
	warm := &model.Space{ID: model.NewID(), Name: "warm", TemplateID: template.ID, Version: 1, Variables: wire.Values{}}
	warm.Want(model.WantRunning)
	shared := model.Volume{ID: model.NewID(), Name: "data", Scope: wire.Shared, Type: "csi", Source: "data", Spec: "{}"}
	err = db.Change(t.Context(), model.System, func(tx *model.Tx) error {
		return errors.Join(tx.SaveTemplate(template), tx.AddVersion(version), tx.AddSpace(warm), tx.AddVolume(&shared), tx.SetVolumes(warm, []model.Volume{shared}))
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = (&Service{DB: db}).Delete(t.Context(), model.System, shared.ID)
	if !errors.Is(err, model.ErrConflict) || !strings.Contains(err.Error(), "pool to 0") {
		t.Errorf("got %v, want a conflict that says to empty the pool", err)
	}
}
