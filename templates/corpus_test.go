package templates_test

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/templates"
)

// trueCauses maps words of a corpus verdict to words that the refusal must have.
var trueCauses = [][2]string{
	{"not a service job", "must be a service job"},
	{"HCL1-only", "HCL1"},
	{"Terraform", "Terraform"},
	{"Jinja", "Jinja"},
	{"malformed JSON", "malformed JSON"},
	{"without destination", "no destination"},
	{"pathexpand", "outside the template"},
	{`named "parameters"`, `named "parameters"`},
}

type corpusRow map[string]string

func (row corpusRow) list(column string) []string {
	return strings.FieldsFunc(row[column], func(r rune) bool { return r == ',' })
}

func corpusFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(needs.RepoRoot(), "..", "shared", "corpus", name))
	if errors.Is(err, os.ErrNotExist) && name == "EXPECTED.tsv" {
		t.Skip("there is no corpus of public files beside the repository")
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCorpus(t *testing.T) {
	lines := strings.Split(strings.TrimRight(corpusFile(t, "EXPECTED.tsv"), "\n"), "\n")
	columns := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		row := corpusRow{}
		for i, cell := range strings.Split(line, "\t") {
			row[columns[i]] = cell
		}
		t.Run(row["file"], func(t *testing.T) {
			files := templates.Files{path.Base(row["file"]): corpusFile(t, row["file"])}
			if strings.Contains(row["kind"], "volume") {
				checkCorpusVolumes(t, row, files)
			} else {
				checkCorpusJob(t, row, files)
			}
		})
	}
}

func checkCorpusJob(t *testing.T, row corpusRow, files templates.Files) {
	out, findings := check(t, files)
	if i := slices.IndexFunc(trueCauses, func(c [2]string) bool { return strings.Contains(row["verdict"], c[0]) }); i >= 0 {
		if out != nil || !strings.Contains(findings.Error(), trueCauses[i][1]) || findings[len(findings)-1].Line == 0 {
			t.Fatalf("got %q, want a placed refusal that says %q", findings.Error(), trueCauses[i][1])
		}
		return
	}
	if _, siblings, ok := strings.Cut(row["verdict"], "needs file(): "); ok {
		if !strings.Contains(findings.Error(), "the template has no file") {
			t.Fatalf("without its other files: got %q", findings.Error())
		}
		for _, name := range strings.Split(siblings, ",") {
			for _, task := range row.list("tasks") {
				files[path.Clean(strings.ReplaceAll(name, "${task.value}", path.Base(task)))] = "text\n"
			}
		}
		template := load(t, files)
		given := template.Samples()
		for _, v := range template.Variables {
			if v.Type == wire.TypeBool && v.Required {
				given[v.Name] = []byte("true") // as the verdict was reached
			}
		}
		var err error
		if out, err = template.Render(t.Context(), parser(t), input(given)); err != nil {
			t.Fatal(err)
		}
	}
	if out == nil {
		t.Fatalf("refused: %v", findings)
	}
	var groups, tasks []string
	for _, group := range jobOf(t, out).TaskGroups {
		groups = append(groups, *group.Name)
		for _, task := range group.Tasks {
			tasks = append(tasks, *group.Name+"/"+task.Name)
		}
	}
	equal(t, "groups", groups, row.list("groups"))
	equal(t, "tasks", tasks, row.list("tasks"))
}

func checkCorpusVolumes(t *testing.T, row corpusRow, files templates.Files) {
	if _, findings := tryLoad(files); !strings.Contains(findings.Error(), "also needs a job") {
		t.Errorf("alone: got %q, want it to ask for the job", findings.Error())
	}
	files["job.nomad"] = jobWith("")
	out, findings := check(t, files)
	if out == nil {
		t.Fatalf("refused: %v", findings)
	}
	var plugins, least, most []string
	for i, v := range out.Volumes {
		plugins, least, most = append(plugins, v.PluginID), append(least, fmt.Sprint(v.CapacityMin)), append(most, fmt.Sprint(v.CapacityMax))
		if name := row.list("vol_name")[i]; !slices.Contains(v.Aliases, name) || !strings.HasPrefix(row.list("type")[i], v.Type) {
			t.Errorf("got a %s volume known as %q, want %s and %q", v.Type, v.Aliases, row["type"], name)
		}
	}
	equal(t, "plugins", plugins, row.list("vol_plugin"))
	equal(t, "capacity_min", least, row.list("capacity_min_bytes"))
	equal(t, "capacity_max", most, row.list("capacity_max_bytes"))
	if strings.Contains(row["notes"], " style") {
		equal(t, "registers existing storage", out.Volumes[0].External, strings.HasPrefix(row["notes"], "register"))
	}
}
