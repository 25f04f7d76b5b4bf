package templates_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

const everything = `
yurt {
  description     = "Go"
  task            = "dev"
  startup         = "git clone \"$YURT_VAR_repo\" ${HOME}/src"
  startup_timeout = "5m"
  shutdown        = file("stop.sh")
  app "editor" { port = 8080 }
  parameter "memory" { options = [1024, 2048] }
  preset "small" { values = { memory = 1024 } }
}
variable "memory" {
  type    = number
  default = 2048
}
variable "repo" { type = string }
variable "disk" { default = 20 }
variable "tools" { default = ["git"] }
locals {
  size  = "${var.disk}GiB"
  image = "${global.registry}/go"
}
volume "home" {
  type         = "csi"
  plugin_id    = "ebs"
  capacity_min = local.size
  capacity_max = 107374182400
  capability {
    access_mode     = "single-node-writer"
    attachment_mode = "file-system"
  }
  mount_options { mount_flags = ["noatime"] }
  parameters = { "a.b/owner" = user.username, encrypted = true }
  secrets { key = secret.token }
  topology_request {
    required {
      topology = [for zone in ["a", "b"] : { segments = { zone = zone } }]
    }
  }
}
job "go" {
  group "dev" {
    volume "home" {
      type   = "csi"
      source = "home"
    }
    task "dev" {
      driver = "docker"
      config { image = local.image }
      env {
        EMAIL = user.email
        WHERE = "${space.name} at ${server.url} in ${NOMAD_TASK_DIR} on ${attr.kernel.name}"
        TOOLS = join(",", [for user in var.tools : upper(user)])
        AUTH  = "Bearer ${secret.token}"
      }
      resources { memory = var.memory }
    }
  }
}
`

func everythingFiles() templates.Files {
	return templates.Files{"main.hcl": everything, "stop.sh": "echo ${BYE:-bye}\n"}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestRender(t *testing.T) {
	template := load(t, everythingFiles())
	out := render(t, template, map[string]any{"repo": "${x} {{ e\u0301", "memory": "1024", "tools": `["go", "jq"]`})

	task := taskOf(t, out)
	equal(t, "memory", *task.Resources.MemoryMB, 1024)
	equal(t, "image", task.Config["image"], "registry.example.com/go")
	equal(t, "the task's env", task.Env, map[string]string{
		"EMAIL": "alice@example.com", "TOOLS": "GO,JQ", "AUTH": "Bearer MARKER",
		"WHERE": "myspace at https://yurt.example.com in ${NOMAD_TASK_DIR} on ${attr.kernel.name}",
	})
	equal(t, "the scripts' env", out.Env, map[string]string{
		"YURT_VAR_repo": "${x} {{ e\u0301", "YURT_VAR_memory": "1024", "YURT_VAR_disk": "20", "YURT_VAR_tools": `["go","jq"]`,
	})
	equal(t, "volumes", out.Volumes, []templates.Volume{{
		Name: "home", Aliases: []string{"home"}, Type: "csi", PluginID: "ebs", CapacityMin: 20 << 30, CapacityMax: 100 << 30,
		Capabilities:     []templates.Capability{{AccessMode: "single-node-writer", AttachmentMode: "file-system"}},
		MountOptions:     &templates.MountOptions{MountFlags: []string{"noatime"}},
		Parameters:       map[string]string{"a.b/owner": "alice", "encrypted": "true"},
		Secrets:          map[string]string{"key": "MARKER"},
		RequiredTopology: []map[string]string{{"zone": "a"}, {"zone": "b"}},
	}})
	equal(t, "settings", out.Settings, templates.Settings{
		Startup:  templates.Script{Text: `git clone "$YURT_VAR_repo" ${HOME}/src`, Timeout: 5 * time.Minute},
		Shutdown: templates.Script{Text: "echo ${BYE:-bye}\n"},
		Apps:     []templates.App{{Name: "editor", Port: 8080}},
	})
	equal(t, "names", [][]string{template.Secrets, template.Globals}, [][]string{{"token"}, {"registry"}})
	equal(t, "presets", template.Presets, []wire.Preset{{Name: "small", Values: values(map[string]any{"memory": 1024})}})
}

func TestParserErrorsPassThrough(t *testing.T) {
	outage := errors.New("connection refused")
	down := func(context.Context, string, string) ([]byte, error) { return nil, outage }
	if _, err := load(t, one(jobWith(""))).Render(t.Context(), down, input(nil)); !errors.Is(err, outage) {
		t.Errorf("got %v, want the parser's own error", err)
	}
}

func TestValuesAreBlamedByField(t *testing.T) {
	template := load(t, templates.Files{"conf/a": "text", "main.hcl": jobWith(`env {
  DIGEST = local.digest
  FILE   = file("conf/${var.conf}")
}`) + `
locals { digest = split("@", var.image)[1] }
variable "image" { default = "a@b" }
variable "conf" { default = "a" }
variable "size" { default = "1G" }
variable "branch" {
  default = "main"
  validation {
    condition     = strlen(var.branch) < 5
    error_message = "Keep it short: input.hcl is small."
  }
}
variable "tag" {
  default = "v1"
  validation {
    condition     = split("v", var.tag)[1] != ""
    error_message = "Start with v."
  }
}
volume "home" {
  type         = "host"
  capacity_min = var.size
}`})
	for name, want := range map[string]string{
		"branch": "Keep it short: input.hcl is small.",
		"tag":    "fails its validation rule",
		"image":  "does not work at main.hcl:13:",
		"conf":   "the template has no file at this path",
		"size":   `capacity_min is not a size: "../nonsense"`,
	} {
		_, err := template.Render(t.Context(), parser(t), input(values(map[string]any{name: "../nonsense"})))
		fields, _ := errors.AsType[wire.FieldErrors](err)
		if len(fields) != 1 || !strings.Contains(fields[wire.VariableField(name)], want) {
			t.Errorf("%s: got %#v, want only its field to say %q", name, err, want)
		}
	}
}

func TestFileReadsOnlyTheTemplate(t *testing.T) {
	out := render(t, load(t, templates.Files{
		"deploy/job.nomad": jobWith(`env {
  BESIDE   = file("./conf/a.tpl")
  ROOT     = file("top.txt")
  UP       = file(abspath("../top.txt"))
  COMPUTED = join("", [for name in ["a", "b"] : file("conf/${name}.tpl")])
  ENCODED  = filebase64("top.txt",)
  EXISTS   = "${fileexists("top.txt")} ${fileexists("/etc/passwd")}"
  OPTIONAL = try(file("absent"), "none")
}`),
		"deploy/conf/a.tpl": `{{ env "A" }} ${a}`,
		"deploy/conf/b.tpl": "job \"inner\" {\n}\n",
		"top.txt":           "top",
	}), nil)
	equal(t, "env", taskOf(t, out).Env, map[string]string{
		"BESIDE": `{{ env "A" }} ${a}`, "ROOT": "top", "UP": "top", "COMPUTED": "{{ env \"A\" }} ${a}job \"inner\" {\n}\n",
		"ENCODED": "dG9w", "EXISTS": "true false", "OPTIONAL": "none",
	})
}

func TestNamesThatOnlyLookLikeContext(t *testing.T) {
	out := render(t, load(t, one(jobWith(`
dynamic "template" {
  for_each = [user.username]
  iterator = user
  content { data = user.value }
}
secret "db" {
  provider = "nomad"
  path     = "nomad/jobs"
}
env { PASSWORD = "${secret.db.password}" }`))), nil)
	task := taskOf(t, out)
	equal(t, "an iterator named user", *task.Templates[0].EmbeddedTmpl, "alice")
	equal(t, "Nomad's own secret block", task.Env["PASSWORD"], "${secret.db.password}")
}

func TestLocate(t *testing.T) {
	template := load(t, one(jobWith("      resources { memory = 1 }")))
	for path, want := range map[string]string{
		"group g task t driver":           "main.hcl:4:7",
		"group g task t resources memory": "main.hcl:5:19",
		"group g task t vault":            "main.hcl:3:5",
		"group other task t":              "main.hcl:1:1",
	} {
		equal(t, path, template.Locate(strings.Fields(path)...).Position(), want)
	}
}

func TestRendersShareNothing(t *testing.T) {
	files := everythingFiles()
	files["spec"] = ebsSpec
	template, parse := load(t, files), parser(t)
	var renders sync.WaitGroup
	for range 4 {
		renders.Go(func() {
			out, err := template.Render(t.Context(), parse, input(template.Samples()))
			if err != nil || out.Volumes[1].Parameters["iops"] != "3" || out.Settings.Apps[0].Port != 8080 {
				t.Errorf("got %+v, %v, want a result that no other caller has changed", out, err)
				return
			}
			out.Volumes[1].Parameters["iops"], out.Settings.Apps[0].Port = "changed", 1
		})
	}
	renders.Wait()
}
