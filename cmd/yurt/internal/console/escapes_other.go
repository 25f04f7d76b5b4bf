//go:build !windows

package console

// EnableEscapes makes a terminal obey escape sequences, and reports whether it does.
func EnableEscapes(int) bool { return true }
