package main

import (
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/internal/saved"
)

// readText reads a file, or standard input for "-", in UTF-8 or as Windows saves it.
func readText(c *console.Console, path string) (string, error) {
	if path == "-" {
		return c.ReadText()
	}
	return saved.File(path)
}
