package protocol

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// FrameType is the first byte of a frame. Four bytes of big-endian length and
// the payload follow it.
type FrameType byte

// The frames of commands and terminals.
const (
	FrameData   FrameType = 0 // input, or output
	FrameStderr FrameType = 1
	FrameResize FrameType = 2 // columns and rows, two big-endian bytes each
	FrameExit   FrameType = 3 // the exit code, one byte
	FrameAck    FrameType = 4 // how many more bytes of output the viewer has drawn, four big-endian bytes
)

// The frames between server and agent.
const (
	frameConfig FrameType = 16 + iota
	frameStatus
	frameClosed  // the ID of a stream that its sender has closed for good
	frameRequest // starts each stream that the server opens
	frameAnswer  // to a request: empty, or the reason for refusing
)

const (
	frameHeaderSize = 5
	// MaxFrame is the largest payload of a command's or terminal's frame, and of any frame from a space.
	MaxFrame = 64 << 10
	// maxServerFrame is above the 2 MiB of arguments and environment that Linux usually allows a process.
	maxServerFrame = 4 << 20
)

// ErrBadMessage means that the peer sent what the protocol does not allow.
var ErrBadMessage = errors.New("bad message")

// FrameReader reads frames, and never past the end of one.
type FrameReader struct {
	r     io.Reader
	limit uint32
	buf   []byte
}

// NewFrameReader reads frames of up to MaxFrame bytes from r.
func NewFrameReader(r io.Reader) *FrameReader { return &FrameReader{r: r, limit: MaxFrame} }

// Next returns a frame. Its payload is valid until the next call.
func (f *FrameReader) Next() (FrameType, []byte, error) {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(f.r, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > f.limit {
		return 0, nil, fmt.Errorf("%w: a frame of %d bytes is over the limit of %d", ErrBadMessage, size, f.limit)
	}
	f.buf = slices.Grow(f.buf[:0], int(size))[:size]
	_, err := io.ReadFull(f.r, f.buf)
	return FrameType(header[0]), f.buf, err
}

// FrameWriter writes whole frames, from any number of goroutines.
type FrameWriter struct {
	mu  sync.Mutex
	w   io.Writer
	buf []byte
}

// NewFrameWriter writes frames to w.
func NewFrameWriter(w io.Writer) *FrameWriter { return &FrameWriter{w: w} }

// Stream returns a writer that sends what it is given as frames of one type.
func (f *FrameWriter) Stream(kind FrameType) io.Writer { return frameStream{f, kind} }

// Exit sends the frame that ends a command or a terminal.
func (f *FrameWriter) Exit(code int) error { return f.write(FrameExit, []byte{byte(code)}) }

func (f *FrameWriter) write(kind FrameType, payload []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.buf = binary.BigEndian.AppendUint32(append(f.buf[:0], byte(kind)), uint32(len(payload)))
	f.buf = append(f.buf, payload...)
	_, err := f.w.Write(f.buf)
	return err
}

func (f *FrameWriter) writeJSON(kind FrameType, message any, limit int) error {
	payload, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(payload) > limit {
		return fmt.Errorf("a message of %d bytes is over the agent protocol's limit of %d", len(payload), limit)
	}
	return f.write(kind, payload)
}

type frameStream struct {
	frames *FrameWriter
	kind   FrameType
}

func (s frameStream) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, MaxFrame) {
		if err := s.frames.write(s.kind, chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}
