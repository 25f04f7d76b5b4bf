package templates_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

const knotJob = `job "${{.user.username}}-${{.space.name}}" {
  group "dev" {
    # Made for ${{ .space.stack }}.
    volume "home-${{.space.id}}" {
      type   = "csi"
      source = "ubuntu-${{.space.id}}-home"
    }
    task "dev" {
      driver = "docker"
      config {
        image = "${{ .var.registry }}/ubuntu:${{ or .custom.tag "24.04" }}"
        ${{ if .custom.gpu }}
        mount {
          target = "/gpu"
        }
        ${{ end }}
      }
      env {
        KNOT_AGENT_ENDPOINT = "${{ .server.agent_endpoint }}"
        OWNER = "$${{ .user.username | toUpper }}"
        MODE  = "${{ if eq .custom.gpu "yes" }}fast${{ else }}slow${{ end }}"
        ${{ if .custom.gpu }}
        DEVICE = "gpu"
        ${{ else if .custom.tag }}
        DEVICE = "tagged"
        ${{ else }}
        DEVICE = "cpu"
        ${{ end }}
      }
      volume_mount {
        volume      = "home-${{.space.id}}"
        destination = "/home/${{ .user.username }}"
      }
      ${{ if .custom.gpu }}
      template {
        data        = <<EOT
{{ env "A" }} ${{ .space.name }}
EOT
        destination = "local/gpu"
      }
      ${{ end }}
      resources {
        memory = ${{ or .custom.memory 512 }}
      }
    }
  }
}
`

const knotVolumes = `volumes:
  - name: ubuntu-${{.space.id}}-home
    plugin_id: rbd
    capacity_min: 10G
    capabilities:
      - access_mode: single-node-writer
        attachment_mode: file-system
    parameters:
      a.b/pool: "${{ .template.name }}"
      mode: 0755
paths:
  - /srv/${{ .space.id }}
`

func knotFiles() templates.Files {
	return templates.Files{"job.hcl": knotJob, "volumes.yaml": knotVolumes}
}

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

var knotExport = `name: ubuntu
description: Ubuntu 😀
platform: nomad
groups: [staff]
custom_fields:
  - {name: gpu, description: Ask for a GPU}
ports:
  - {name: My Site, port: 80, protocol: http}
  - {name: db, port: 5432, protocol: tcp}
job: |
` + indented(knotJob) + "volumes: |\n" + indented(knotVolumes)

func TestKnotKeepsItsMeaning(t *testing.T) {
	asJSON, _ := json.MarshalIndent(map[string]any{"template_id": "1", "template": map[string]any{"job": knotJob, "volumes": knotVolumes}}, "", "\t")
	for form, files := range map[string]templates.Files{
		"job and volumes": knotFiles(), "YAML export": {"t.yaml": knotExport},
		"JSON export": {"t.json": strings.ReplaceAll(string(asJSON), "/", `\/`)},
	} {
		t.Run(form, func(t *testing.T) {
			template := load(t, files)
			plain := render(t, template, nil)
			task := taskOf(t, plain)
			equal(t, "env", task.Env, map[string]string{"OWNER": "$ALICE", "MODE": "slow", "DEVICE": "cpu"})
			equal(t, "config", task.Config, map[string]any{"image": "registry.example.com/ubuntu:24.04", "mount": []any{}})
			equal(t, "templates and memory", []int{len(task.Templates), *task.Resources.MemoryMB}, []int{0, 512})
			mounted := jobOf(t, plain).TaskGroups[0].Volumes[*task.VolumeMounts[0].Volume]
			equal(t, "volumes", plain.Volumes, []templates.Volume{{
				Name: "ubuntu-home", Aliases: []string{mounted.Source, "ubuntu-home"}, Type: "csi", PluginID: "rbd", CapacityMin: 10 << 30,
				Capabilities: []templates.Capability{{AccessMode: "single-node-writer", AttachmentMode: "file-system"}},
				Parameters:   map[string]string{"a.b/pool": "go", "mode": "0755"},
			}})

			task = taskOf(t, render(t, template, map[string]any{"gpu": "yes", "memory": "1024"}))
			equal(t, "env with a GPU", task.Env, map[string]string{"OWNER": "$ALICE", "MODE": "fast", "DEVICE": "gpu"})
			equal(t, "mounts with a GPU", task.Config["mount"], any([]any{map[string]any{"target": "/gpu"}}))
			equal(t, "template with a GPU", *task.Templates[0].EmbeddedTmpl, "{{ env \"A\" }} myspace\n")
			equal(t, "else if", taskOf(t, render(t, template, map[string]any{"tag": "1"})).Env["DEVICE"], "tagged")
		})
	}
}

func TestKnotExportSettings(t *testing.T) {
	template, findings := tryLoad(templates.Files{"t.yaml": knotExport})
	expect(t, findings, wire.Warning, finding{"t.yaml:4:9", `"groups"`})
	expect(t, findings, wire.Warning, finding{"t.yaml:9:5", "not plain HTTP"})
	expect(t, findings, wire.Warning, finding{"t.yaml:70:3", "paths have no equivalent"})
	equal(t, "descriptions", []string{template.Description, template.Variables[0].Description}, []string{"Ubuntu 😀", "Ask for a GPU"})
	equal(t, "apps", render(t, template, nil).Settings.Apps, []templates.App{{Name: "my-site", Label: "My Site", Port: 80}})
}

func TestKnotNamesWhatHasNoEquivalent(t *testing.T) {
	for _, tc := range []struct {
		body     string
		severity wire.Severity
		finding
	}{
		{`user = "${{ .space.stack }}"`, wire.Fault, finding{"main.hcl:5:13", ".space.stack has no equivalent"}},
		{`user = "${{ .server.agent_url }}"`, wire.Fault, finding{"main.hcl:5:13", "Yurt adds its own"}},
		{`user = "${{ map "a" 1 }}"`, wire.Fault, finding{"main.hcl:5:13", "function map"}},
		{"${{ range .var.x }}\n${{ end }}", wire.Fault, finding{"main.hcl:5:11", `"range" action`}},
		{`user = "${{ .a "`, wire.Fault, finding{"main.hcl:5:1", "cannot be read"}},
		{"config { args = [\n${{ if .custom.a }}\n\"a\",\n${{ end }}\n] }", wire.Fault, finding{"main.hcl:6:8", "inside a list"}},
		{`user = "${{ .nomad.dc }}"`, wire.Warning, finding{"main.hcl:5:13", "global.nomad_dc"}},
		{"${{ if .space.first_boot }}\nuser = \"root\"\n${{ end }}", wire.Warning, finding{"main.hcl:5:8", "taken as false"}},
	} {
		_, findings := tryLoad(one(jobWith(tc.body)))
		expect(t, findings, tc.severity, tc.finding)
	}
}
