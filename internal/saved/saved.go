// Package saved reads text as people's editors and shells save it: UTF-8, or UTF-16 with a byte order mark.
package saved

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotText = errors.New("not UTF-8 or UTF-16 text")

// Text decodes data and drops its byte order mark. An error goes on from "NAME is".
func Text(data []byte) (string, error) {
	// After a mark of UTF-8 the decoder copies what follows, so the check comes second.
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return "", errNotText
	}
	return string(text), nil
}

// File is Text for a file.
func File(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := Text(data)
	if err != nil {
		return "", fmt.Errorf("%s is %w", path, err)
	}
	return text, nil
}

// WithoutFinalLineEnd drops the one that an editor, echo or a selection adds to a value.
func WithoutFinalLineEnd(text string) string {
	if line, ended := strings.CutSuffix(text, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}
