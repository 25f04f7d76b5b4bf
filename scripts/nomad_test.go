//go:build unix

// Package scripts holds the tests of the build's shell scripts.
package scripts

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yurt-spaces/yurt/internal/needs"
)

const (
	archiveName = "nomad_1.11.3_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"
	// conda stands in for the installers, which would go to the network.
	conda = `#!/bin/sh
case "$*" in *"--channel conda-forge nomad=1.11.3") mkdir -p "$5/bin" && echo "from ${0##*/}" > "$5/bin/nomad" ;; *) exit 2 ;; esac`
	broken = "#!/bin/sh\nexit 1"
)

func TestNomadScript(t *testing.T) {
	archive := zipped(t, "from the release")
	goodSums := fmt.Sprintf("%064d  other.zip\n%x  %s\n", 0, sha256.Sum256(archive), archiveName)
	for rule, tc := range map[string]struct {
		programs              map[string]string
		sums, want, wantError string
		version               []string
	}{
		"PATH comes first":           {programs: map[string]string{"nomad": "from PATH", "conda": conda}, want: "from PATH"},
		"unless a version is named":  {programs: map[string]string{"nomad": "from PATH", "conda": conda}, version: []string{"1.11.3"}, want: "from conda"},
		"micromamba before conda":    {programs: map[string]string{"micromamba": conda, "conda": conda}, want: "from micromamba"},
		"a failing tool is passed":   {programs: map[string]string{"micromamba": broken, "mamba": conda}, want: "from mamba"},
		"conda before the release":   {programs: map[string]string{"conda": conda}, sums: goodSums, want: "from conda"},
		"the release comes last":     {programs: map[string]string{"conda": broken}, sums: goodSums, want: "from the release"},
		"a bad checksum is refused":  {sums: fmt.Sprintf("%064d  %s\n", 0, archiveName), wantError: "the checksum of"},
		"an unlisted one is refused": {sums: "abc  other.zip\n", wantError: "does not list"},
		"a failed download is named": {wantError: "could not download"},
	} {
		t.Run(rule, func(t *testing.T) {
			files := fstest.MapFS{"1.11.3/" + archiveName: {Data: archive}}
			if tc.sums != "" {
				files["1.11.3/nomad_1.11.3_SHA256SUMS"] = &fstest.MapFile{Data: []byte(tc.sums)}
			}
			releases := httptest.NewServer(http.FileServerFS(files))
			defer releases.Close()
			dest := filepath.Join(t.TempDir(), "my bin", "nomad")
			cmd := exec.Command("./nomad.sh", append([]string{dest}, tc.version...)...)
			cmd.Env = []string{"PATH=" + pathWith(t, tc.programs), "NOMAD_RELEASES_URL=" + releases.URL}
			out, err := cmd.CombinedOutput()

			left, _ := filepath.Glob(dest + "*")
			if tc.wantError != "" {
				if err == nil || !strings.Contains(string(out), tc.wantError) || len(left) > 0 {
					t.Fatalf("got %v, files %v and:\n%swant a failure that says %q and leaves nothing", err, left, out, tc.wantError)
				}
				return
			}
			got, _ := os.ReadFile(dest)
			if _, notProgram := exec.LookPath(dest); err != nil || notProgram != nil || strings.TrimSpace(string(got)) != tc.want || len(left) != 1 {
				t.Fatalf("got %q (%v, %v) among %v, want only a program %q:\n%s", got, err, notProgram, left, tc.want, out)
			}
		})
	}
}

// pathWith returns a folder with the script's everyday tools and the given programs, and no others.
func pathWith(t *testing.T, programs map[string]string) string {
	dir := t.TempDir()
	checksum := map[bool]string{true: "shasum", false: "sha256sum"}[runtime.GOOS == "darwin"]
	for _, tool := range append(strings.Fields("awk basename chmod cp curl dirname ln mkdir mktemp mv rm tr uname unzip"), checksum) {
		check(t, os.Symlink(needs.Program(t, tool), filepath.Join(dir, tool)))
	}
	for name, text := range programs {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	return dir
}

func zipped(t *testing.T, program string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	check(t, w.AddFS(fstest.MapFS{"nomad": {Data: []byte(program), Mode: 0o644}}))
	check(t, w.Close())
	return archive.Bytes()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
