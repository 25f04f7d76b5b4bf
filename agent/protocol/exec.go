package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Exec is the client of a KindExec stream, which it closes. It feeds the command
// stdin (nil for no input), copies all of its output and returns its exit code:
// 128 plus the signal that killed it, or 127 if it could not start. Closing the
// stream earlier hangs the command up.
func Exec(stream Stream, stdin io.Reader, stdout, stderr io.Writer) (exitCode int, err error) {
	defer stream.Close()
	go func() {
		if stdin != nil {
			_, _ = io.Copy(stream, stdin) // a command need not read its input
		}
		_ = stream.CloseWrite()
	}()
	return copyOutput(stream, stdout, stderr)
}

func copyOutput(stream io.Reader, stdout, stderr io.Writer) (exitCode int, err error) {
	frames := NewFrameReader(stream)
	for {
		kind, payload, err := frames.Next()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		switch {
		case err != nil:
			return 0, fmt.Errorf("the connection to the space ended before the command did: %w", err)
		case kind == FrameExit && len(payload) == 1:
			return int(payload[0]), nil
		case kind == FrameData:
			_, err = stdout.Write(payload)
		case kind == FrameStderr:
			_, err = stderr.Write(payload)
		}
		if err != nil {
			return 0, err
		}
	}
}

// Terminal is the client of a KindTerminal stream. Closing the stream detaches
// from the shell, which runs on.
type Terminal struct {
	stream Stream
	frames *FrameWriter
}

// NewTerminal speaks the terminal framing on stream.
func NewTerminal(stream Stream) *Terminal { return &Terminal{stream, NewFrameWriter(stream)} }

// Write types p.
func (t *Terminal) Write(p []byte) (int, error) { return t.frames.Stream(FrameData).Write(p) }

// Resize sets the size of the window.
func (t *Terminal) Resize(cols, rows uint16) error {
	return t.frames.write(FrameResize, binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, cols), rows))
}

// Ack reports n more bytes of output as drawn. From the first Ack on, the agent
// sends little ahead of them, so that a flood does not queue up on the way.
func (t *Terminal) Ack(n int) error {
	return t.frames.write(FrameAck, binary.BigEndian.AppendUint32(nil, uint32(n)))
}

// Wait copies the terminal's output to screen until the shell exits, and returns its exit code.
func (t *Terminal) Wait(screen io.Writer) (exitCode int, err error) {
	return copyOutput(t.stream, screen, screen)
}

// ParseResize reads the payload of a FrameResize.
func ParseResize(payload []byte) (cols, rows int, ok bool) {
	if len(payload) != 4 {
		return 0, 0, false
	}
	return int(binary.BigEndian.Uint16(payload)), int(binary.BigEndian.Uint16(payload[2:])), true
}
