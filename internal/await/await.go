// Package await lets a test wait for a condition rather than for a fixed time.
package await

import (
	"testing"
	"time"
)

// Patience is far above any wait on an idle machine: it only ends a test that hangs.
const Patience = 2 * time.Minute

// Until polls check until it returns nil, and fails the test with its last error otherwise.
func Until(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("waiting until %s: %v", what, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
