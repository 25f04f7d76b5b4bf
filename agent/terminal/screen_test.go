package terminal

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func replayOf(chunks ...string) string {
	var s screen
	for _, chunk := range chunks {
		s.record([]byte(strings.ReplaceAll(chunk, "~", "\x1b")))
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(s.replay()), fullReset), "\x1b", "~")
}

func TestReplay(t *testing.T) {
	for rule, tc := range map[string]struct{ output, want string }{
		"text, colour and charsets stay":  {"é~[31mb~(B~7\r\n", "é~[31mb~(B~7\r\n"},
		"queries go":                      {"a~[c~[>c~[6n~[18t~[?2026$p~[>q~[?u~Z~P$qm~\\~]11;?\a\x05b", "ab"},
		"bell and clipboard go":           {"a\a~]52;c;eA==\ab", "ab"},
		"titles and links stay":           {"~]0;t\a~]8;;u~\\", "~]0;t\a~]8;;u~\\"},
		"a running program's screen":      {"$ vi~[?1049h~[Htext", "$ vi~[?1049h~[Htext"},
		"an ended program's screen goes":  {"$ vi~[?1049htext~[?1049l$", "$ vi$"},
		"modes are set once, resets lead": {"~[?1000;1004h~[?1002l~=x", "x~[?1002l~[?1000h~[?1004h~="},
		"a reset forgets":                 {"old~[?2004h~cnew", "new"},
		"an unfinished sequence is kept":  {"a~[3", "a~[3"},
		"an interrupted sequence goes":    {"~]0;t~[1ma~[3\x18b", "~[1mab"},
		"an image is not kept":            {"~]0;" + strings.Repeat("x", 3*sequenceLimit) + "~\\a", "a"},
	} {
		if got := replayOf(tc.output); got != tc.want {
			t.Errorf("%s: got %q, want %q", rule, got, tc.want)
		}
	}
}

func TestReplayDoesNotDependOnHowOutputIsCut(t *testing.T) {
	piece := rapid.SampledFrom([]string{"~", "[", "]", "?", "1049", "h", "l", "6n", "0;", "\a", "\\", "P", "é", "m", "\n"})
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(piece).Draw(t, "pieces")
		if cut, whole := replayOf(pieces...), replayOf(strings.Join(pieces, "")); cut != whole {
			t.Fatalf("got %q in pieces, and %q whole", cut, whole)
		}
	})
}

func TestALongReplayIsBoundedAndKeepsItsModes(t *testing.T) {
	var s screen
	s.record([]byte("\x1b[?1049h\x1b[?25l"))
	for range 1000 {
		s.record(bytes.Repeat([]byte("日"), 1000))
	}
	got := s.replay()
	if len(got) > 2*historyLimit || !utf8.Valid(got) || !bytes.Contains(got, []byte(enterAlternate)) || !bytes.HasSuffix(got, []byte("\x1b[?25l")) {
		t.Errorf("got %d bytes, from %q to %q", len(got), got[:20], got[len(got)-20:])
	}
}
