package transfer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
)

func tree(t *testing.T, files fstest.MapFS) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got, _ := fs.Glob(os.DirFS(dir), "*"); strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func wantFailure(t *testing.T, source Side, from, to, why string) {
	t.Helper()
	if _, err := Copy(t.Context(), Place{source, from}, Place{Local(), to}, &Progress{}); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("got %v, want a failure with %q", err, why)
	}
}

// cutOff loses its connection in the middle of every file.
type cutOff struct{ local }

func (cutOff) open(string) (io.ReadCloser, error) {
	return io.NopCloser(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("connection lost")))), nil
}

func TestAFailedCopyKeepsTheOldFile(t *testing.T) {
	from, to := tree(t, fstest.MapFS{"note": {Data: []byte("new")}}), tree(t, fstest.MapFS{"note": {Data: []byte("good")}})
	wantFailure(t, cutOff{}, from+"/note", to, "connection lost")
	wantNames(t, to, "note")
	if got, _ := os.ReadFile(filepath.Join(to, "note")); string(got) != "good" {
		t.Errorf("the file now holds %q", got)
	}
}

// misnaming lists every entry under one name.
type misnaming struct {
	local
	name string
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

func (m misnaming) ReadDir(dir string) ([]fs.FileInfo, error) {
	entries, err := m.local.ReadDir(dir)
	for i := range entries {
		entries[i] = renamed{entries[i], m.name}
	}
	return entries, err
}

func TestNamesCannotLeaveTheDestination(t *testing.T) {
	from := tree(t, fstest.MapFS{"src/file": {}, "beside": {}})
	for _, name := range []string{"../beside", "..", "/"} {
		to := t.TempDir()
		wantFailure(t, misnaming{name: name}, from+"/src", to, "not a file's name")
		wantNames(t, to, "src")
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	outside := t.TempDir()
	for why, link := range map[string]string{"in the way of this folder": "src/sub", "is in the way": "src"} {
		to := tree(t, fstest.MapFS{link: {Mode: fs.ModeSymlink, Data: []byte(outside)}})
		wantFailure(t, Local(), tree(t, fstest.MapFS{"src/sub/file": {}})+"/src", to, why)
		wantNames(t, outside)
	}
}

func TestACopyIntoItselfIsRefused(t *testing.T) {
	home := tree(t, fstest.MapFS{"src/note": {Data: []byte("kept")}, "alias": {Mode: fs.ModeSymlink, Data: []byte("src")}})
	t.Chdir(home)
	for from, to := range map[string]string{"src/.": "alias", "alias": "src/new", "src": "src/old", "src/": ".", ".": "backup", "./src": home + "/src/old", "src/note": "src"} {
		wantFailure(t, Local(), from, to, "into itself")
	}
	if _, err := Copy(t.Context(), Place{Local(), "src"}, Place{Local(), "src2"}, &Progress{}); err != nil {
		t.Errorf("a longer name is another folder, but: %v", err)
	}
	wantNames(t, home, "alias", "src", "src2")
	wantNames(t, "src", "note")
}
