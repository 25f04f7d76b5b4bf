package templates_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

func FuzzImport(f *testing.F) {
	f.Add(everything, "stop")
	f.Add(jobWith(""), ebsSpec)
	f.Add(knotJob, knotVolumes)
	f.Add(knotExport, "")
	f.Add(jsonSyntaxJob, `tag = "2"`)
	f.Add(`{"Job": {"TaskGroups": [{"Name": "g"}]}}`, form)
	f.Fuzz(func(t *testing.T, first, second string) {
		files, findings := templates.Import(asRaw(templates.Files{"main.hcl": first, "stop.sh": second}))
		if (files == nil) != findings.Failed() {
			t.Fatalf("got files %v with findings %v", files, findings)
		}
		template, findings := templates.Load(files)
		if (template == nil) != findings.Failed() {
			t.Fatalf("got template %v with findings %v", template, findings)
		}
		if template != nil {
			again, _ := templates.Import(asRaw(files))
			equal(t, "imported again", again, files)
			template.Samples()
			template.Locate("group", first, "task")
		}
	})
}

func FuzzResolve(f *testing.F) {
	template := load(f, one(form))
	for _, seed := range []string{`"[\"git\"]"`, `"{ a = 1 }"`, `1e3`, `{"name": "\ud83d\ude00"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, v := range template.Variables {
			if resolved, err := template.Resolve(wire.Values{v.Name: raw}); err == nil {
				again, _ := template.Resolve(resolved)
				equal(t, "resolved again", again, resolved)
			}
		}
	})
}

func FuzzRefusal(f *testing.F) {
	template := load(f, everythingFiles())
	f.Add("Failed to parse job: input.hcl:14,1-6: Unsupported argument; No.\n<nil>: Unset variable")
	f.Add("input.hcl:1,2-3,4: Invalid value for varfile variable; No.\n\nThis was checked by the validation rule at input.hcl:9,3-13.")
	f.Fuzz(func(t *testing.T, text string) {
		refuse := func(context.Context, string, string) ([]byte, error) { return nil, templates.Refusal(text) }
		_, err := template.Render(t.Context(), refuse, input(template.Samples()))
		_, isValue := errors.AsType[wire.FieldErrors](err)
		if _, isTemplate := errors.AsType[wire.Diagnostics](err); !isValue && !isTemplate {
			t.Fatalf("got %v, want the refusal put on a value or on the template", err)
		}
	})
}

// benchmarked is a usual template, and one of 200 tasks with a variable and a local each.
func benchmarked() map[string]templates.Files {
	var declarations, tasks strings.Builder
	for i := range 200 {
		fmt.Fprintf(&declarations, "variable \"v%d\" { default = \"a\" }\nlocals { l%[1]d = \"${var.v%[1]d}-${space.name}\" }\n", i)
		fmt.Fprintf(&tasks, "task \"t%d\" {\ndriver = \"docker\"\nconfig { image = local.l%[1]d }\ntemplate { data = file(\"conf\") }\n}\n", i)
	}
	return map[string]templates.Files{
		"small": everythingFiles(),
		"large": {"main.hcl": declarations.String() + "job \"j\" {\ngroup \"g\" {\n" + tasks.String() + "}\n}\n", "conf": strings.Repeat("setting = 1\n", 100)},
	}
}

func BenchmarkLoad(b *testing.B) {
	for size, files := range benchmarked() {
		b.Run(size, func(b *testing.B) {
			for b.Loop() {
				if template, findings := templates.Load(files); template == nil {
					b.Fatal(findings)
				}
			}
		})
	}
}

func BenchmarkRender(b *testing.B) {
	for size, files := range benchmarked() {
		template, parse := load(b, files), parser(b)
		in := input(template.Samples())
		b.Run(size, func(b *testing.B) {
			for b.Loop() {
				if _, err := template.Render(b.Context(), parse, in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
