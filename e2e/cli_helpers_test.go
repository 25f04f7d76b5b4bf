package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/yurt-spaces/yurt/internal/await"
)

// transcript is what a running command has printed so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
	seen int
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

// Expect waits for text after that which was last expected, and returns what came between them.
func (tr *transcript) Expect(t testing.TB, text string) (before string) {
	t.Helper()
	await.Until(t, fmt.Sprintf("%q is printed", text), func() error {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		var found bool
		if before, _, found = strings.Cut(tr.text.String()[tr.seen:], text); !found {
			return fmt.Errorf("so far: %q", tr.text.String())
		}
		tr.seen += len(before) + len(text)
		return nil
	})
	return before
}

// running is a command that a test talks to. It ends with the test.
type running struct {
	transcript
	cmd      *exec.Cmd
	keyboard *os.File
}

func inBackground(t testing.TB, cmd *exec.Cmd) *running {
	t.Helper()
	r := &running{cmd: cmd}
	cmd.Stdout, cmd.Stderr = r, r
	check(t, cmd.Start())
	t.Cleanup(func() { r.Code() })
	return r
}

func onTerminal(t testing.TB, cmd *exec.Cmd) *running {
	t.Helper()
	cmd.Env = append(cmd.Env, "TERM=xterm")
	r := &running{cmd: cmd, keyboard: must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 30}))(t)}
	go func() { _, _ = io.Copy(r, r.keyboard) }()
	t.Cleanup(func() {
		r.Code()
		r.keyboard.Close()
	})
	return r
}

// Answer waits for a prompt, and types a line.
func (r *running) Answer(t testing.TB, prompt, line string) {
	t.Helper()
	r.Expect(t, prompt)
	must(r.keyboard.WriteString(line + "\r"))(t)
}

// Code waits for the command to end.
func (r *running) Code() int {
	_ = r.cmd.Wait()
	return r.cmd.ProcessState.ExitCode()
}

func withInput(cmd *exec.Cmd, input string) *exec.Cmd {
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

// wantExit runs a command that must exit with code, and print these parts on standard error.
func wantExit(t testing.TB, cmd *exec.Cmd, code int, parts ...string) outcome {
	t.Helper()
	result := run(t, cmd)
	if result.Code != code {
		t.Fatalf("%q: got %+v, want exit code %d", cmd.Args[1:], result, code)
	}
	wantText(t, result.Stderr, parts...)
	return result
}

// wantOutput runs a command that must succeed, and print exactly this on standard output.
func wantOutput(t testing.TB, cmd *exec.Cmd, want string) {
	t.Helper()
	if got := wantExit(t, cmd, 0); got.Stdout != want {
		t.Errorf("%q: got %+v, want the output %q", cmd.Args[1:], got, want)
	}
}

// folderOf makes a folder from pairs of paths and contents.
func folderOf(t testing.TB, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(pairs[i+1]), 0o644))
	}
	return dir
}

func contentOf(t testing.TB, path ...string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(path...)))(t))
}

// bareSpace starts a space that shares this machine's files and loopback, and returns its name and home.
func bareSpace(t testing.TB, u *user) (name, home string) {
	t.Helper()
	name = u.NewSpace(t, u.NewTemplate(t, rawTemplate("", ""))).Name
	return name, strings.TrimSpace(u.Sh(t, name, "pwd"))
}
