//go:build unix

package sshd

import (
	"encoding/binary"
	"io"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/yurt-spaces/yurt/agent/process"
)

type ptyRequest struct {
	Term                      string
	Cols, Rows, Width, Height uint32
	Modes                     []byte
}

func (s *session) openPTY(request ptyRequest) bool {
	if s.pty != nil || s.started {
		return false
	}
	pty, err := process.OpenPTY(int(request.Cols), int(request.Rows))
	if err != nil {
		return false
	}
	pty.EditModes(func(modes *unix.Termios) { applyModes(modes, request.Modes) })
	s.pty, s.env["SSH_TTY"] = pty, pty.Device.Name()
	if request.Term != "" {
		s.env["TERM"] = request.Term
	}
	return true
}

// keyboard passes input to a terminal, and reports what a person typed.
type keyboard struct {
	to    io.Writer
	typed func()
}

func (k keyboard) Write(p []byte) (int, error) {
	if process.IsTyping(p) {
		k.typed()
	}
	return k.to.Write(p)
}

// screen takes notices one at a time, as a channel's stream requires.
type screen struct {
	mu sync.Mutex
	to io.Writer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.to.Write(p)
}

// applyModes sets the modes that differ between real clients (RFC 4254, section 8).
func applyModes(modes *unix.Termios, encoded []byte) {
	const entrySize, lastOpcode, noCharacter = 5, 159, 255
	characters := map[byte]int{
		ssh.VINTR: unix.VINTR, ssh.VQUIT: unix.VQUIT, ssh.VERASE: unix.VERASE,
		ssh.VKILL: unix.VKILL, ssh.VEOF: unix.VEOF, ssh.VSUSP: unix.VSUSP,
	}
	for ; len(encoded) >= entrySize && encoded[0] != 0 && encoded[0] <= lastOpcode; encoded = encoded[entrySize:] {
		opcode, value := encoded[0], binary.BigEndian.Uint32(encoded[1:])
		if index, ok := characters[opcode]; ok && value != noCharacter {
			modes.Cc[index] = byte(value)
		}
		switch opcode {
		case ssh.ECHO:
			setFlag(&modes.Lflag, unix.ECHO, value)
		case ssh.ICANON:
			setFlag(&modes.Lflag, unix.ICANON, value)
		case ssh.ISIG:
			setFlag(&modes.Lflag, unix.ISIG, value)
		case ssh.ICRNL:
			setFlag(&modes.Iflag, unix.ICRNL, value)
		case ssh.IXON:
			setFlag(&modes.Iflag, unix.IXON, value)
		case ssh.OPOST:
			setFlag(&modes.Oflag, unix.OPOST, value)
		case ssh.ONLCR:
			setFlag(&modes.Oflag, unix.ONLCR, value)
		}
	}
}

func setFlag[T uint32 | uint64](flags *T, flag T, value uint32) {
	*flags &^= flag
	if value != 0 {
		*flags |= flag
	}
}
