package console

import "golang.org/x/sys/windows"

// EnableEscapes makes a terminal obey escape sequences, and reports whether it does.
func EnableEscapes(fd int) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(fd), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(fd), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
