package console

import (
	"time"

	"golang.org/x/sys/windows"
)

// enableEscapes makes a console obey escape sequences, and reports whether it does.
func enableEscapes(fd int) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(fd), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(fd), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// resizeHints polls, since Windows has no signal for it.
func resizeHints() (<-chan time.Time, func()) {
	ticker := time.NewTicker(250 * time.Millisecond)
	return ticker.C, ticker.Stop
}

// discardPending keeps the rest of a paste from the shell and its history, and reports whether there was any.
func discardPending(fd int) (found bool) {
	var events uint32
	_ = windows.GetNumberOfConsoleInputEvents(windows.Handle(fd), &events) // then none is known of
	_ = windows.FlushConsoleInputBuffer(windows.Handle(fd))
	const lateReleases = 8 // of Enter and the keys before it
	return events > lateReleases
}
