package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// A job and a volume spec as someone runs them on Nomad today, with nothing of Yurt's.
var (
	plainJob = `job "app" {
  datacenters = ["dc1"]
  group "app" {
    count = 2
    volume "data" {
      type   = "host"
      source = "app-data"
    }
    task "seed" {
      driver = "docker"
      lifecycle { hook = "prestart" }
      config {
        image        = "` + nomadtest.PlainImage + `"
        network_mode = "none"
        command      = "sh"
        args         = ["-c", "echo seeded > ${NOMAD_ALLOC_DIR}/seed"]
      }
    }
    task "web" {
      driver = "docker"
      config {
        image        = "` + nomadtest.EntrypointImage + `"
        network_mode = "none"
      }
      template {
        data        = file("conf/app.tpl")
        destination = "local/app.conf"
      }
      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
`
	plainVolume = `type      = "host"
name      = "app-data"
plugin_id = "mkdir"
parameters {
  "uid" = "1000"
}
`
	knotJob = `job "${{.user.username}}-${{.space.name}}" {
  group "dev" {
    volume "home" {
      type   = "host"
      source = "home-${{ .space.id }}"
    }
    task "dev" {
      driver = "docker"
      config {
        image        = "` + nomadtest.PlainImage + `"
        network_mode = "none"
        entrypoint   = ["sleep", "999999"]
      }
      env {
        KNOT_SPACEID = "${{ .space.id }}"
        GREETING     = "${{ .custom.greeting }}, ${{ .user.username | toUpper }}"
      }
      volume_mount {
        volume      = "home"
        destination = "/data"
      }
    }
  }
}
`
	knotVolumes = `volumes:
  - name: "home-${{ .space.id }}"
    type: host
    plugin_id: mkdir
`
)

func TestWhatPeopleHaveRunsUnedited(t *testing.T) {
	t.Parallel()
	options := localMode("docker")
	options.Env = []string{"DOCKER_HOST=" + nomadtest.StartDocker(t).Endpoint}
	ctx, me := t.Context(), startServer(t, options).Admin
	must(me.Import(ctx, "plain", wire.Import{Files: []wire.File{
		{Path: "app.nomad", Content: plainJob}, {Path: "data.hcl", Content: plainVolume},
		{Path: "conf/app.tpl", Content: `task={{ env "NOMAD_TASK_NAME" }}`},
	}}))(t)
	must(me.Import(ctx, "knot", wire.Import{Files: []wire.File{{Path: "job.hcl", Content: knotJob}, {Path: "volumes.yaml", Content: knotVolumes}}}))(t)

	for space, tc := range map[string]struct{ script, want string }{
		me.BeginSpace(t, "plain").ID:                     {"test -e /tmp/entrypoint-ran && cat /alloc/seed /local/app.conf", "seeded\ntask=web"},
		me.BeginSpace(t, "knot", "greeting", "Hello").ID: {`printf %s "$GREETING$KNOT_SPACEID"`, "Hello, ADMIN"},
	} {
		me.Await(t, space, wire.Running, "")
		me.Sh(t, space, "printf kept: > /data/note")
		must(me.Restart(ctx, space, client.UntilSettled))(t)
		if got := me.Sh(t, space, "cat /data/note; "+tc.script); got != "kept:"+tc.want {
			t.Errorf("got %q, want %q", got, "kept:"+tc.want)
		}
	}
}

// Package templates holds the corpus to its groups, tasks and sizes. This adds what Yurt
// does to a job afterwards, and Nomad's validation.
func TestPublicJobsPassTheCheckIfNomadTakesThem(t *testing.T) {
	t.Parallel()
	corpus := filepath.Join(needs.RepoRoot(), "..", "shared", "corpus")
	table, err := os.Open(filepath.Join(corpus, "EXPECTED.tsv"))
	if err != nil {
		t.Skip("there is no corpus beside the repository")
	}
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma, reader.LazyQuotes = '\t', true
	me, checked := sharedServer(t).Admin, 0
	for _, row := range must(reader.ReadAll())(t) {
		path, verdict := row[0], row[2]
		if !strings.HasPrefix(path, "jobs/") || strings.Contains(verdict, "needs file()") {
			continue
		}
		file := wire.File{Path: filepath.Base(path), Base64: must(os.ReadFile(filepath.Join(corpus, path)))(t)}
		found := must(me.Check(t.Context(), wire.Trial{Files: []wire.File{file}}))(t).Diagnostics
		valid := verdict == "parses" || strings.HasPrefix(verdict, "needs variables")
		// Nomad refuses this one for its canaries, which a space never has.
		valid = valid || strings.Contains(verdict, "per_alloc when canaries")
		if found.Failed() == valid {
			t.Errorf("%s (%s):\n%s", path, verdict, findings(found))
		}
		t.Log(fmt.Sprintln(path), findings(found))
		checked++
	}
	if checked < 20 {
		t.Errorf("only %d jobs were checked", checked)
	}
}
