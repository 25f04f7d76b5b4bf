//go:build unix

package console

import (
	"os"
	"os/signal"
	"syscall"
)

func enableEscapes(int) bool { return true }

func resizeHints() (<-chan os.Signal, func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	return signals, func() { signal.Stop(signals) }
}
