//go:build unix

package console

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

func enableEscapes(int) bool { return true }

func resizeHints() (<-chan os.Signal, func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	return signals, func() { signal.Stop(signals) }
}

// discardPending keeps the rest of a paste from the shell and its history, and reports whether there was any.
func discardPending(fd int) (found bool) {
	state, err := term.MakeRaw(fd) // or a last line without its end would not count as input
	if err != nil {
		return false
	}
	defer term.Restore(fd, state) //nolint:errcheck // nothing could be done
	for pending := make([]byte, 4096); ; {
		var readable unix.FdSet
		readable.Set(fd)
		ready, err := unix.Select(fd+1, &readable, nil, nil, &unix.Timeval{Usec: 50_000})
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if ready <= 0 {
			return found
		}
		n, _ := unix.Read(fd, pending)
		if n <= 0 {
			return found
		}
		found = found || len(bytes.TrimSpace(pending[:n])) > 0
	}
}
