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
	began := time.Now()
	for err := check(); err != nil; err = check() {
		if time.Since(began) > Patience {
			t.Fatalf("waiting until %s: %v", what, err)
		}
		// A long wait asks less often, since checks take the cores from what they wait for.
		time.Sleep(min(max(time.Since(began)/10, 20*time.Millisecond), 200*time.Millisecond))
	}
}
