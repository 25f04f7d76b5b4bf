package local

import (
	"io/fs"
	"syscall"
)

// Prepare refuses Windows before it needs any of these.

func ownSession() *syscall.SysProcAttr { return nil }
func writable(string) bool             { return false }
func ownedByUs(fs.FileInfo) bool       { return false }
