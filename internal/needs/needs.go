// Package needs lets a test say what it requires of the machine. Without it the
// test skips with a message, or fails when CI=true so that CI never skips.
package needs

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s, and CI must provide it", what)
	}
	t.Skipf("this test needs %s", what)
}

// Root ends the test unless it runs as root on Linux.
func Root(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		Missing(t, "root on Linux")
	}
}

// Program returns the path of a program in the repository's bin folder or on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(RepoRoot(), "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name+" in bin/ or on PATH")
	return ""
}

// A test starts in its package's folder, and may leave it.
var packageDir, _ = os.Getwd()

// RepoRoot is the folder that holds go.mod.
func RepoRoot() string {
	for dir := packageDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
	}
}
