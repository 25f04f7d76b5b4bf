package main

import (
	"maps"
	"slices"
	"strings"
	"time"
)

func joinAs[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

// lines puts each item on a line of its own.
func lines[T any](items []T, line func(T) string) string { return joinAs(items, "\n", line) }

// pairLines puts each NAME=VALUE on a line of its own.
func pairLines(values map[string]string) string {
	return lines(slices.Sorted(maps.Keys(values)), func(name string) string { return name + "=" + values[name] })
}

func join[T ~string](words []T) string {
	return joinAs(words, ", ", func(word T) string { return string(word) })
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func shortened(text string) string {
	const width = 30
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// instant is a time in the reader's own zone, or nothing for none.
func instant(at time.Time) string {
	return when(!at.IsZero(), at.Local().Format("Mon 2006-01-02 15:04 MST"))
}
