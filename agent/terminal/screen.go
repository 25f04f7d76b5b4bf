package terminal

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// historyLimit is how much output a replay keeps at least, of each of the two screens.
	historyLimit = 128 << 10
	// sequenceLimit bounds an escape sequence. A longer one, such as an image, is not kept.
	sequenceLimit = 4 << 10

	esc, bell, enquiry, cancel, substitute = 0x1b, 0x07, 0x05, 0x18, 0x1a

	fullReset      = "\x1bc"
	enterAlternate = "\x1b[?1049h"
)

// lastingModes are the private modes that must hold after a replay even when the
// output that set them is long gone: cursor keys, wrapping, cursor, mouse, focus and paste.
var lastingModes = []int{1, 7, 25, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 2004}

// screen remembers output so that a new viewer can be shown the same picture. It
// is no emulator: it keeps the recent bytes of the normal and the alternate
// screen, without the sequences that a terminal would answer or act on again.
type screen struct {
	normal, alternate history
	onAlternate       bool
	modes             map[int]byte // the last 'h' or 'l' of each lasting mode
	keypad            []byte

	sequence []byte // the escape sequence that has begun, if any
	overlong bool
}

func (s *screen) current() *history {
	if s.onAlternate {
		return &s.alternate
	}
	return &s.normal
}

// record takes output, which may be cut anywhere.
func (s *screen) record(p []byte) {
	for len(p) > 0 {
		if len(s.sequence) > 0 {
			s.continueSequence(p[0])
			p = p[1:]
			continue
		}
		text := 0
		for text < len(p) && p[text] != esc && p[text] != bell && p[text] != enquiry {
			text++
		}
		s.current().add(p[:text])
		if text < len(p) && p[text] == esc {
			s.sequence = append(s.sequence, esc)
		}
		p = p[min(text+1, len(p)):]
	}
}

func (s *screen) continueSequence(b byte) {
	isString := len(s.sequence) > 1 && strings.IndexByte("]P_^X", s.sequence[1]) >= 0
	afterEsc := s.sequence[len(s.sequence)-1] == esc
	switch {
	case b == cancel || b == substitute:
		s.dropSequence()
		return
	case isString && afterEsc && b != '\\', !isString && b == esc:
		s.dropSequence() // another sequence interrupts this one
		s.sequence = append(s.sequence, esc)
		if isString {
			s.continueSequence(b)
		}
		return
	}
	if len(s.sequence) == sequenceLimit {
		s.sequence, s.overlong = s.sequence[:2], true
	}
	s.sequence = append(s.sequence, b)
	if complete(s.sequence, isString, afterEsc) {
		if !s.overlong {
			s.apply(s.sequence)
		}
		s.dropSequence()
	}
}

func (s *screen) dropSequence() { s.sequence, s.overlong = s.sequence[:0], false }

func complete(sequence []byte, isString, afterEsc bool) bool {
	last := sequence[len(sequence)-1]
	switch {
	case isString:
		return afterEsc || last == bell
	case sequence[1] == '[':
		return len(sequence) > 2 && last >= 0x40
	default:
		return last >= 0x30 && (len(sequence) > 2 || strings.IndexByte("]P_^X", last) < 0)
	}
}

func (s *screen) apply(sequence []byte) {
	body, final := string(sequence[1:len(sequence)-1]), sequence[len(sequence)-1]
	switch {
	case !replayable(body, final):
	case body == "" && final == 'c':
		*s = screen{}
	case body == "" && (final == '=' || final == '>'):
		s.keypad = slices.Clone(sequence)
	case strings.HasPrefix(body, "[?") && (final == 'h' || final == 'l'):
		for parameter := range strings.SplitSeq(body[2:], ";") {
			mode, _ := strconv.Atoi(parameter)
			s.setMode(mode, final)
		}
	default:
		s.current().add(sequence)
	}
}

func (s *screen) setMode(mode int, final byte) {
	if mode == 47 || mode == 1047 || mode == 1049 {
		s.onAlternate, s.alternate = final == 'h', history{}
		return
	}
	if slices.Contains(lastingModes, mode) {
		if s.modes == nil {
			s.modes = map[int]byte{}
		}
		s.modes[mode] = final
		if mode >= 1000 {
			return // it draws nothing, and a terminal may answer it with the focus
		}
	}
	s.current().add(fmt.Appendf(nil, "\x1b[?%d%c", mode, final))
}

// replayable is false for what asks the terminal a question, whose second answer
// would be typed into the shell, and for what acts outside it, like setting the clipboard.
func replayable(body string, final byte) bool {
	if body == "" {
		return final != 'Z'
	}
	switch body[0] {
	case '[':
		isQuery := strings.IndexByte("cntx", final) >= 0 ||
			final == 'p' && strings.HasSuffix(body, "$") ||
			final == 'q' && strings.HasPrefix(body, "[>") ||
			strings.IndexByte("umS", final) >= 0 && strings.HasPrefix(body, "[?")
		return !isQuery
	case ']': // titles and links
		command, _, _ := strings.Cut(body[1:], ";")
		return slices.Contains([]string{"0", "1", "2", "8"}, command)
	}
	return strings.IndexByte("P_^X", body[0]) < 0
}

// replay is the output that brings any terminal to the present picture.
func (s *screen) replay() []byte {
	out := append([]byte(fullReset), s.normal.bytes...)
	if s.onAlternate {
		out = append(append(out, enterAlternate...), s.alternate.bytes...)
	}
	// Resets go first: to a terminal, turning one mouse mode off turns off all.
	for _, final := range []byte("lh") {
		for _, mode := range slices.Sorted(maps.Keys(s.modes)) {
			if s.modes[mode] == final {
				out = fmt.Appendf(out, "\x1b[?%d%c", mode, final)
			}
		}
	}
	return append(append(out, s.keypad...), s.sequence...)
}

// history is the end of a screen's output.
type history struct {
	bytes   []byte
	trimmed bool
}

func (h *history) add(p []byte) {
	h.bytes = append(h.bytes, p...)
	if len(h.bytes) < historyLimit*3/2 {
		return
	}
	kept := h.bytes[len(h.bytes)-historyLimit:]
	// Start at a line or a sequence, not in the middle of one or of a character.
	if start := bytes.IndexAny(kept[:sequenceLimit], "\n\x1b"); start >= 0 {
		kept = kept[start:]
	}
	h.bytes, h.trimmed = append(h.bytes[:0], bytes.TrimLeft(kept, "\ufffd")...), true
}
