package main

import (
	"fmt"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

// readText reads a file, or standard input for "-", in UTF-8 or as Windows saves it.
func readText(c *console.Console, path string) (string, error) {
	read := func() ([]byte, error) { return os.ReadFile(path) }
	if path == "-" {
		read = c.ReadAll
	}
	data, err := read()
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return "", fmt.Errorf("%s is not UTF-8 or UTF-16 text", path)
	}
	return string(text), nil
}
