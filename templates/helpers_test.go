package templates_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

// jobWith is a job whose task holds body, which starts on line 5.
func jobWith(body string) string {
	return fmt.Sprintf("job \"j\" {\n  group \"g\" {\n    task \"t\" {\n      driver = \"docker\"\n%s\n    }\n  }\n}\n", body)
}

func one(text string) templates.Files { return templates.Files{"main.hcl": text} }

func asRaw(files templates.Files) map[string][]byte {
	raw := map[string][]byte{}
	for name, text := range files {
		raw[name] = []byte(text)
	}
	return raw
}

func tryLoad(files templates.Files) (*templates.Template, wire.Diagnostics) {
	imported, findings := templates.Import(asRaw(files))
	if findings.Failed() {
		return nil, findings
	}
	template, more := templates.Load(imported)
	return template, append(findings, more...)
}

func load(t testing.TB, files templates.Files) *templates.Template {
	t.Helper()
	template, findings := tryLoad(files)
	if template == nil {
		t.Fatalf("load: %v", findings)
	}
	return template
}

func values(given map[string]any) wire.Values {
	encoded := wire.Values{}
	for name, value := range given {
		encoded[name], _ = json.Marshal(value)
	}
	return encoded
}

func input(given wire.Values) templates.Input {
	return templates.Input{
		Values:    given,
		Space:     templates.Space{ID: "sid", Name: "myspace", Template: "go"},
		User:      templates.User{ID: "uid", Username: "alice", Email: "alice@example.com", Timezone: "UTC"},
		ServerURL: "https://yurt.example.com",
		Globals:   map[string]string{"registry": "registry.example.com"},
		Secrets:   map[string]string{"token": "MARKER"},
	}
}

func render(t testing.TB, template *templates.Template, given map[string]any) *templates.Rendered {
	t.Helper()
	out, err := template.Render(t.Context(), parser(t), input(values(given)))
	if err != nil {
		t.Fatalf("render: %v", err)
	}
	return out
}

type fataler interface{ Fatalf(string, ...any) }

func jobOf(t fataler, out *templates.Rendered) *api.Job {
	var job api.Job
	if err := json.Unmarshal(out.Job, &job); err != nil {
		t.Fatalf("the rendered job is not API JSON: %v", err)
	}
	return &job
}

func taskOf(t fataler, out *templates.Rendered) *api.Task {
	return jobOf(t, out).TaskGroups[0].Tasks[0]
}

// check imports and renders files as a template check does.
func check(t *testing.T, files templates.Files) (*templates.Rendered, wire.Diagnostics) {
	t.Helper()
	template, findings := tryLoad(files)
	if template == nil {
		return nil, findings
	}
	in := input(template.Samples())
	for _, name := range template.Globals {
		if name != "unset" {
			in.Globals[name] = "registry.example.com"
		}
	}
	out, err := template.Render(t.Context(), parser(t), in)
	faults, isFault := errors.AsType[wire.Diagnostics](err)
	if err != nil && !isFault {
		t.Fatalf("render with samples: %v", err)
	}
	return out, append(findings, faults...)
}
