package web

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// lines returns the lines of a text that are not blank.
func lines(text string) (filled []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) != "" {
			filled = append(filled, line)
		}
	}
	return filled
}

// count is a number with its noun, as in "2 spaces".
func count(n int, noun string) string { return english.Plural(n, noun, "") }

// headline is the first line of a reason.
func headline(reason string) string {
	first, _, _ := strings.Cut(reason, "\n")
	return first
}

// evidence is the rest of a reason, such as the end of a log.
func evidence(reason string) string {
	_, rest, _ := strings.Cut(reason, "\n")
	return rest
}

// sentences joins the parts that are not empty, each with a full stop.
func sentences(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part = strings.TrimSpace(part); strings.TrimRight(part, ".?!") == part && part != "" {
			part += "."
		}
		if part != "" {
			text.WriteString(part + " ")
		}
	}
	return strings.TrimSpace(text.String())
}

func textsOf[T fmt.Stringer](items []T) (texts []string) {
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return texts
}
