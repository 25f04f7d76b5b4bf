//go:build unix

package agent_test

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/internal/await"
)

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func awaitEnd(t testing.TB, pid int) {
	t.Helper()
	await.Until(t, "the process has ended", func() error {
		if alive(pid) {
			return fmt.Errorf("process %d is still there", pid)
		}
		return nil
	})
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+.400v, want %+.400v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t testing.TB, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %.2000q, want it to hold %q", what, got, want)
	}
}

// buffer collects output that another goroutine writes.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *buffer) await(t testing.TB, want string) {
	t.Helper()
	await.Until(t, fmt.Sprintf("%q is printed", want), func() error {
		if got := b.String(); !strings.Contains(got, want) {
			return fmt.Errorf("the output ends with %q", got[max(0, len(got)-2000):])
		}
		return nil
	})
}
