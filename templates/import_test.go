package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

const ebsSpec = `# Café's disk
id           = "data[0]"
name         = "token"
type         = "csi"
plugin_id    = "ebs"
capacity_min = "10G"
capacity_max = 20000000000
capability { access_mode = "single-node-writer", attachment_mode = "file-system" }
parameters { "a.b/c" = "${x}" }
parameters = { encrypted = true, iops = 3 }
mount_options { fs_type = "ext4" }
mount_options { fs_type = "xfs" }
`

func folder() templates.Files {
	return templates.Files{
		"app.txt":       jobWith("\tenv { A = \"${var.greeting} ${local.who}\" }\ntemplate {\n\tdata = <<-EOT\n\t\tnaïve\n\t\t${file(\"inner.nomad\")}\n\tEOT\n}"),
		"inner.nomad":   "job \"inner\" {\n  {{ broken }}\n}",
		"variables.hcl": "variable \"greeting\" {}\nlocals {\n  who = \"wörld\"\n}\n",
		"prod.vars":     "greeting = \"héllo\"\n",
		"storage/ebs":   ebsSpec,
		"nfs.json":      `{"id": "shared", "type": "csi", "plugin_id": "nfs", "external_id": "fs-1", "context": {"server": "nas"}}` + "\n",
		"README.md":     "Run it:\n\njob \"example\" {\n}\n",
		"main.tf":       "variable \"greeting\" {}\n",
		"run.sh":        "#!/bin/sh\nnomad volume create - <<EOF\ntype = \"csi\"\nEOF\n",
		"app.j2":        "job \"j\" {\n{% if x %}\n}\n",
	}
}

func TestAFolderIsSortedByContent(t *testing.T) {
	files := folder()
	files["logo.png"], files[".git/HEAD"], files["dump.sql"] = "\x89PNG\x00", "job \"x\" {}", strings.Repeat("x", templates.MaxFileBytes+1)
	out, findings := check(t, files)
	if out == nil {
		t.Fatal(findings)
	}
	expect(t, findings, wire.Warning, finding{"app.j2:1:1", "not used"})
	expect(t, findings, wire.Warning, finding{"logo.png", "left out"})
	expect(t, findings, wire.Warning, finding{"dump.sql", "1 MiB"})
	equal(t, "env", taskOf(t, out).Env["A"], "héllo wörld")
	equal(t, "volumes", out.Volumes, []templates.Volume{{
		Name: "shared", Aliases: []string{"shared"}, Type: "csi", PluginID: "nfs", External: true, ExternalID: "fs-1",
		Context: map[string]string{"server": "nas"},
	}, {
		Name: "data", Aliases: []string{"data[0]", "data", "token"}, Type: "csi", PluginID: "ebs", CapacityMin: 10e9, CapacityMax: 20e9,
		Capabilities: []templates.Capability{{AccessMode: "single-node-writer", AttachmentMode: "file-system"}},
		Parameters:   map[string]string{"a.b/c": "${x}", "encrypted": "1", "iops": "3"},
		MountOptions: &templates.MountOptions{FSType: "ext4"},
	}})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for name, clean := range map[string]templates.Files{"folder": folder(), "knot": knotFiles(), "knot export": one(knotExport), "JSON syntax": one(jsonSyntaxJob)} {
		want, _ := check(t, clean)
		for way, save := range map[string]func(string) string{
			"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			"BOM":              func(s string) string { return "\ufeff" + s },
			"UTF-16":           utf16,
			"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		} {
			saved := templates.Files{}
			for path, text := range clean {
				saved[`.\`+strings.ReplaceAll(path, "/", `\`)] = save(text)
			}
			got, findings := check(t, saved)
			if got == nil {
				t.Fatalf("%s with %s: %v", name, way, findings)
			}
			equal(t, name+" with "+way, []any{jobOf(t, got), got.Volumes, got.Env}, []any{jobOf(t, want), want.Volumes, want.Env})
		}
	}
}

func TestImportRefusals(t *testing.T) {
	job := jobWith("")
	many, heavy := templates.Files{}, templates.Files{}
	for i := range templates.MaxFiles + 1 {
		many[fmt.Sprint(i)] = ""
	}
	for i := range 5 {
		heavy[fmt.Sprint(i)] = strings.Repeat("x", templates.MaxFileBytes)
	}
	for rule, tc := range map[string]struct {
		files templates.Files
		finding
	}{
		"a path that climbs":     {templates.Files{"a/../../job": job}, finding{"", "cannot be the path"}},
		"an absolute path":       {templates.Files{"/job": job}, finding{"", "cannot be the path"}},
		"one path twice":         {templates.Files{"job": job, "./job": job}, finding{"", "a relative path of its own"}},
		"too many files":         {many, finding{"", "500 files"}},
		"too much in all":        {heavy, finding{"", "4 MiB"}},
		"a job that is too big":  {one(job + strings.Repeat("#", templates.MaxFileBytes)), finding{"main.hcl", "1 MiB"}},
		"a job that is not text": {one(job + "# \xe9"), finding{"main.hcl", "not UTF-8"}},
		"nothing":                {nil, finding{"", "no job was found"}},
		"two jobs":               {templates.Files{"a": job, "b": "\n" + job}, finding{"b:2:1", "already one at a:1:1"}},
		"broken variables":       {templates.Files{"a": job, "b": "variable \"x\" {\n"}, finding{"b:1:14", "Unclosed"}},
		"broken defaults":        {templates.Files{"a": job, "b.vars": "x = \n"}, finding{"b.vars:1:5", "expression"}},
		"a broken spec":          {templates.Files{"a": job, "b": "type = \"csi\"\nid = var.x\n"}, finding{"b:2:6", "holds no expressions"}},
		"a spec's unknown key":   {templates.Files{"a": job, "b": ebsSpec + "capability { foo = 1 }"}, finding{"b:8:1", `no field "foo"`}},
		"one volume twice":       {templates.Files{"a": job, "b": ebsSpec, "c": ebsSpec}, finding{"c:1:1", "already a volume"}},
	} {
		t.Run(rule, func(t *testing.T) {
			_, findings := tryLoad(tc.files)
			expect(t, findings, wire.Fault, tc.finding)
		})
	}
}

func TestAPIJSON(t *testing.T) {
	const bare = `{"ID": "j", "TaskGroups": [{"Name": "g", "Tasks": [
  {"Name": "other", "Driver": "exec"},
  {"Name": "t", "Driver": "docker", "Env": {"A": "${NOMAD_TASK_DIR}"}}]}]}`
	for _, text := range []string{bare, `{"Job": ` + bare + `}`} {
		template := load(t, templates.Files{"job.json": text, "yurt.hcl": "yurt { task = \"t\" }\nvariables { x = 1 }"})
		out := render(t, template, nil)
		equal(t, "job", string(out.Job), bare)
		equal(t, "env", out.Env["YURT_VAR_x"], "1")
		equal(t, "the driver's place", template.Locate("group", "g", "task", "t", "driver").Position(), "job.json:3:17")
	}
}

const jsonSyntaxJob = `{
  "variable": {"tag": {"type": "string", "default": "1"}, "ports": {"default": {"a": 1}}},
  "locals": {"image": "go:${var.tag}"},
  "job": {"j": {
    "//": "a comment",
    "datacenters": ["a"],
    "meta": {"a.b": "c"},
    "group": {"g": {
      "network": {"port": {"http": {"to": 80}, "ssh": {}}},
      "task": {"t": {
        "driver": "docker",
        "config": {"image": "${local.image}", "args": ["say \"${upper(\"a\")}\"\n", "$${x}\\"], "mount": [{"type": "bind"}]},
        "env": {"A": "${NOMAD_TASK_DIR}"},
        "template": [{"data": "{{ env \"A\" }}", "destination": "a"}, {"data": "b", "destination": "b"}],
        "resources": {"memory": 64}
      }}
    }}
  }}
}
`

func TestJSONSyntaxMeansWhatItDoesToNomad(t *testing.T) {
	want, err := parser(t)(t.Context(), jsonSyntaxJob, "")
	if err != nil {
		t.Fatal(err)
	}
	got := render(t, load(t, templates.Files{"job.json": jsonSyntaxJob}), nil)
	equal(t, "job", jobOf(t, got), jobOf(t, &templates.Rendered{Job: want}))
}
