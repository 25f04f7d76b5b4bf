// Package plain makes text from a space safe to store and to print on a terminal.
package plain

import (
	"regexp"
	"strings"
	"unicode"
)

// Colours and window titles would leave litter if only their first byte were dropped.
var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// Text returns at most limit bytes of valid UTF-8 with no control characters but newlines and tabs.
func Text(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, escapeSequence.ReplaceAllString(text, ""))
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// LastLines returns the end of a log, short enough to quote in a reason.
func LastLines(log string) string {
	const mostLines, mostBytes = 5, 800
	lines := strings.Split(strings.TrimSpace(log), "\n")
	text := strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")
	return strings.ToValidUTF8(text[max(len(text)-mostBytes, 0):], "")
}
