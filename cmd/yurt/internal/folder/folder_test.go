package folder

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

func enter(t *testing.T, files fstest.MapFS) {
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
}

func TestPathsInTheTemplate(t *testing.T) {
	enter(t, fstest.MapFS{
		"go/job": {}, "go/bin/setup": {}, "go/.git/config": {}, "go/in": link("job"), "go/out": link("../disk/home"),
		"go/loop": link("."), "go/huge": {Data: make([]byte, largestFile+1)}, "disk/home": {},
	})
	for typed, want := range map[string]string{
		"go/":                 "bin/setup in job !go/huge !go/loop !go/out",
		"go/job":              "job",
		"go/job ./go/job":     "job",
		"go/job go/bin":       "job bin/setup",
		"go/job disk/home":    "go/job disk/home",
		"- disk/../disk/home": "template.hcl home",
	} {
		source, err := Read(strings.Fields(typed), strings.NewReader(""))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, file := range source.Files {
			got = append(got, file.Path)
		}
		for _, warning := range source.LeftOut {
			got = append(got, "!"+warning.File)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %q, want %s", typed, got, want)
		}
	}
}

func TestTooManyFilesAreRefused(t *testing.T) {
	files := fstest.MapFS{}
	for i := range templates.MaxFiles + 1 {
		files[fmt.Sprint(i)] = &fstest.MapFile{}
	}
	enter(t, files)
	if _, err := Read([]string{"."}, nil); err == nil || !strings.Contains(err.Error(), "limited to") {
		t.Errorf("got %v", err)
	}
}

func TestWriteStaysInside(t *testing.T) {
	enter(t, fstest.MapFS{"out/link": link("..")})
	for _, path := range []string{"../escaped", "link/escaped"} {
		_, err := Write("out", []wire.File{{Path: path, Content: "x"}}, true)
		if _, missing := os.Stat("escaped"); err == nil || missing == nil {
			t.Errorf("writing %s: %v", path, err)
		}
	}
}
