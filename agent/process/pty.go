//go:build unix

package process

import (
	"fmt"
	"math"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// PTY is the controlling side of a pseudo-terminal.
type PTY struct {
	*os.File
	// Device is the side that the process gets. It is closed by StartOn.
	Device *os.File
}

// OpenPTY makes a terminal of the given size, or of 80 by 24 for zeros.
func OpenPTY(cols, rows int) (*PTY, error) {
	blocking, device, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open a pseudo-terminal: %w", err)
	}
	defer blocking.Close()
	// The library leaves its file in blocking mode, where neither Close nor a deadline ends a Read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		device.Close()
		return nil, fmt.Errorf("cannot open a pseudo-terminal: %w", err)
	}
	_ = unix.SetNonblock(fd, true)
	t := &PTY{os.NewFile(uintptr(fd), "pty"), device}
	t.EditModes(func(modes *unix.Termios) { modes.Iflag |= unix.IUTF8 })
	t.Resize(80, 24)
	t.Resize(cols, rows)
	return t, nil
}

// EditModes changes the terminal's settings, before StartOn.
func (t *PTY) EditModes(edit func(*unix.Termios)) {
	control(t.Device, func(fd int) {
		if modes, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
			edit(modes)
			_ = unix.IoctlSetTermios(fd, setTermios, modes)
		}
	})
}

// Resize sets the window's size, and ignores an impossible one.
func (t *PTY) Resize(cols, rows int) {
	if min(cols, rows) > 0 && max(cols, rows) <= math.MaxUint16 {
		control(t.File, func(fd int) {
			_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
		})
	}
}

// Close hangs the terminal up.
func (t *PTY) Close() error {
	t.Device.Close()
	return t.File.Close()
}

// StartOn runs c with t as its controlling terminal.
func (c Command) StartOn(t *PTY) (*Process, error) {
	defer t.Device.Close()
	return c.start(true, t.Device, t.Device, t.Device)
}
