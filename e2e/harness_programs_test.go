package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/yurt-spaces/yurt/internal/needs"
)

// scratch holds the built programs and every data folder. Any user can enter it.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "yurt-e2e"); err == nil {
		err = os.Chmod(scratch, 0o755)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	code := m.Run()
	if err := closeShared(); err != nil {
		fmt.Println("FAIL: the shared server:", err)
		code = 1
	}
	os.RemoveAll(scratch)
	os.Exit(code)
}

// build compiles both programs once. Under the race detector, so is the server.
var build = sync.OnceValue(func() error {
	flags := []string{"-trimpath", "-ldflags=-s -w"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	server := exec.Command("go", slices.Concat([]string{"build", "-o", scratch}, flags, []string{"./cmd/yurt"})...)
	agent := exec.Command("go", "build", "-o", scratch, "-trimpath", "-ldflags=-s -w", "./cmd/yurt-agent")
	agent.Env = append(os.Environ(), "CGO_ENABLED=0")
	// A copy, since a user who is not root may not reach the checkout.
	nomad := exec.Command("cp", "-L", nomadPath, filepath.Join(scratch, "nomad"))
	for _, cmd := range []*exec.Cmd{server, agent, nomad} {
		cmd.Dir = needs.RepoRoot()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
	}
	return nil
})

var (
	nomadPath string
	findNomad sync.Once
)

// yurtProgram returns the path of the built yurt, which has yurt-agent and nomad beside it.
func yurtProgram(t testing.TB) string {
	t.Helper()
	path := needs.Program(t, "nomad")
	findNomad.Do(func() { nomadPath = path })
	check(t, build())
	return filepath.Join(scratch, "yurt")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result, as in must(user.Space(ctx, name))(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}
