package render

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
	"github.com/yurt-spaces/yurt/templates"
)

const mountingJob = `job "j" {
  group "g" {
    volume "data" {
      type            = %q
      source          = "data"
      access_mode     = %q
      attachment_mode = "file-system"
      read_only       = %t
    }
    task "t" { driver = "docker" }
  }
}`

func TestAWarmSpaceKeepsNoVolumeFromOthers(t *testing.T) {
	ctx, server := t.Context(), nomadtest.Start(t, nomadtest.Options{ServerOnly: true})
	db, err := model.Open(ctx, pgtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	cluster, clusterErr := nomad.New(nomad.Config{Address: server.Address, Token: server.Token, Namespaces: []string{"default"}})
	secrets, secretsErr := values.New(db, make([]byte, values.KeySize))
	template := &model.Template{ID: model.NewID(), Name: "dev", Published: 1}
	err = db.Change(ctx, model.System, func(tx *model.Tx) error {
		return errors.Join(tx.SaveTemplate(template), tx.AddVersion(&model.TemplateVersion{
			ID: model.NewID(), TemplateID: template.ID, Number: 1, Files: map[string]string{}, Vouched: true,
		}))
	})
	if err := errors.Join(err, clusterErr, secretsErr); err != nil {
		t.Fatal(err)
	}
	for rule, tc := range map[string]struct {
		kind, mode     string
		readOnly, cold bool
	}{
		"a disk has one writer":             {"csi", "single-node-writer", false, true},
		"so may a network volume":           {"csi", "multi-node-single-writer", false, true},
		"which any number can read":         {"csi", "multi-node-single-writer", true, false},
		"or it may have many":               {"csi", "multi-node-multi-writer", false, false},
		"a host volume has many by default": {"host", "single-node-writer", false, false},
		"unless it is meant for only one":   {"host", "single-node-single-writer", false, true},
	} {
		source, found := templates.Load(templates.Files{"job.nomad.hcl": fmt.Sprintf(mountingJob, tc.kind, tc.mode, tc.readOnly)})
		if source == nil {
			t.Fatal(found)
		}
		space := &model.Space{ID: model.NewID(), Name: "warm", Template: template, Version: 1}
		_, _, err := New(db, cluster, secrets, "").Warm(ctx, source, space, Inputs{})
		if (err != nil) != tc.cold || tc.cold && !strings.Contains(err.Error(), `only one space at a time can have volume "data"`) {
			t.Errorf("%s: got %v, want cold=%t", rule, err, tc.cold)
		}
	}
}
