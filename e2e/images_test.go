package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// privateImages has a choice of images, and one more for each user.
func privateImages(registry *nomadtest.Registry, options string) string {
	return fmt.Sprintf(`
yurt {
  parameter "flavour" { options = [%[2]s] }
}
variable "flavour" { default = "one" }
job "j" {
  group "g" {
    task "dev" {
      driver = "docker"
      config {
        image = "%[1]s/${var.flavour}:1"
        auth {
          username = %[3]q
          password = secret.registry
        }
      }
    }
    task "own" {
      driver = "docker"
      config { image = "%[1]s/${user.username}:1" }
    }
  }
}`, registry.Host, options, nomadtest.RegistryUser)
}

// collectImages gives the second node Nomad's usual removal of unused images, only sooner.
func collectImages(t *testing.T, s *twoNodes) {
	t.Helper()
	file := filepath.Join(s.Cluster.Dir, "clients", s.Second.Name, "client.hcl")
	config := bytes.Replace(must(os.ReadFile(file))(t), []byte("image = false"), []byte("image = true\nimage_delay = \"1s\""), 1)
	check(t, s.Second.Stop(t.Context()))
	check(t, os.WriteFile(file, config, 0o600))
	check(t, s.Second.Start(t.Context()))
}

// awaitImages waits for rows of the form "NODE IMAGE STATE", without the registry's host.
func awaitImages(t *testing.T, me *user, template string, state wire.ImagesState, want ...string) (images wire.Images) {
	t.Helper()
	await.Until(t, fmt.Sprintf("the images are %s: %q", state, want), func() error {
		images = must(me.Images(t.Context(), template))(t)
		var rows []string
		for _, node := range images.Nodes {
			rows = append(rows, fmt.Sprint(node.Node, " ", filepath.Base(node.Image), " ", node.State))
		}
		if images.State != state || fmt.Sprint(rows) != fmt.Sprint(want) {
			return fmt.Errorf("they are %+v", images)
		}
		return nil
	})
	return images
}

func TestImages(t *testing.T) {
	t.Parallel()
	first, second := nomadtest.StartDocker(t), nomadtest.StartDocker(t)
	s := startOnTwoNodes(t, twoNodeOptions{Nomad: nomadtest.Options{Docker: first.Endpoint}, Second: local.ClientOptions{Docker: second.Endpoint}})
	collectImages(t, s)
	me, ctx, registry := s.Admin, t.Context(), nomadtest.StartRegistry(t, "one", "two")
	one, two := registry.Host+"/one:1", registry.Host+"/two:1"
	template := me.NewTemplate(t, privateImages(registry, `"one"`))

	_, err := me.PullImages(ctx, me.NewTemplate(t, rawTemplate("", "")), client.NoWait)
	wantRefusal(t, err, 409, "no Docker image")
	check(t, me.SetSecret(ctx, true, "registry", nomadtest.RegistryPassword))
	_, err = me.PullImages(ctx, template, client.NoWait)
	wantRefusal(t, err, 422, `secret "registry" is not granted`)
	must(me.Grant(ctx, template, "registry", wire.ForTasks))(t)

	cli := inBackground(t, me.Command(t, "template", "images", template, "--pull"))
	cli.Expect(t, one+" on local, second: Downloading image")
	registry.Flow()
	if cli.Expect(t, registry.Host+"/…:1 is left out"); cli.Code() != 0 || !first.HasImage(one) || !second.HasImage(one) {
		t.Fatalf("the pull exited with %d, or a node lacks the image: %s", cli.Code(), cli.text.String())
	}
	inSpaces := &api.QueryOptions{Namespace: nomadtest.SpacesNamespace}
	jobs, _, err := s.Nomad.Jobs().List(inSpaces)
	check(t, err)
	job, _, err := s.Nomad.Jobs().Info(jobs[0].ID, inSpaces)
	if spec := string(must(json.Marshal(job))(t)); err != nil || strings.Contains(spec, "pass ") {
		t.Errorf("the job shows the password (%v): %s", err, spec)
	}
	if report := run(t, me.Command(t, "doctor")); report.Code != 0 || strings.Contains(report.Stdout, "images") {
		t.Errorf("the doctor says %+v", report)
	}

	// The nodes follow the published version, and an image that is missing takes no other down.
	must(me.Import(ctx, template, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: privateImages(registry, `"one", "two", "absent"`)}}}))(t)
	failed := awaitImages(t, me, template, wire.ImagesFailed,
		"local absent:1 failed", "local one:1 pulled", "local two:1 pulled", "second absent:1 failed", "second one:1 pulled", "second two:1 pulled")
	wantText(t, failed.Nodes[0].Detail, "manifest unknown")

	t.Run("dashboard", func(t *testing.T) {
		b := signedIn(t, s.NewUser(t, "admin"))
		b.Visit("/templates/" + template + "/images")
		b.See("main", "4 of 6 pulled")
		b.Audit("template-images")
		b.Press("Remove from the nodes")
		b.See("main", "Not held")
	})
	wantText(t, me.CLI(t, "template", "images", template, "--remove"), "No node holds")
	await.Until(t, "Nomad has removed the images", func() error {
		if second.HasImage(one) || second.HasImage(two) {
			return fmt.Errorf("node %s has one", s.Second.Name)
		}
		return nil
	})
	jobs, _, _ = s.Nomad.Jobs().List(inSpaces)
	if variables, _, err := s.Nomad.Variables().List(inSpaces); err != nil || len(jobs)+len(variables) > 0 {
		t.Errorf("Nomad still has the jobs %v and the variables %v (%v)", jobs, variables, err)
	}

	// A template that no node suits says so, and its deletion takes its job along.
	nowhere := me.NewTemplate(t, strings.Replace(privateImages(registry, `"one"`), "group", "datacenters = [\"moon\"]\ngroup", 1))
	must(me.Grant(ctx, nowhere, "registry", wire.ForTasks))(t)
	wantExit(t, me.Command(t, "template", "images", nowhere, "--pull"), 1, "no node with Docker is in service")

	// The job follows its secret. A grant saves the wait for the next look.
	awaitSecrets := func(jobs int, want ...string) {
		t.Helper()
		await.Until(t, fmt.Sprintf("Nomad has %d jobs and the secrets %q", jobs, want), func() error {
			var got []string
			variables, _, _ := s.Nomad.Variables().List(inSpaces)
			for _, variable := range variables {
				items, _, _ := s.Nomad.Variables().GetVariableItems(variable.Path, inSpaces)
				got = append(got, items["SECRET_0"])
			}
			if listed, _, err := s.Nomad.Jobs().List(inSpaces); err != nil || len(listed) != jobs || !slices.Equal(got, want) {
				return fmt.Errorf("it has %d and %q (%w)", len(listed), got, err)
			}
			return nil
		})
	}
	check(t, me.SetSecret(ctx, true, "registry", "rotated"))
	must(me.Grant(ctx, template, "registry", wire.ForVolumes))(t)
	awaitSecrets(1, "rotated")
	must(me.Grant(ctx, nowhere, "registry", ""))(t)
	awaitSecrets(0)
	wantText(t, awaitImages(t, me, nowhere, wire.ImagesFailed).Reason, "is not granted")
	must(me.Grant(ctx, nowhere, "registry", wire.ForTasks))(t)
	awaitSecrets(1, "rotated")

	me.CLI(t, "template", "delete", nowhere, "--yes")
	awaitSecrets(0)
}
