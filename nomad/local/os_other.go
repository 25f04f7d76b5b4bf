//go:build !linux

package local

import (
	"os/exec"
	"strconv"
	"strings"
)

// commandLine is "" for a process that is gone.
func commandLine(pid int) string {
	text, _ := exec.Command("/bin/ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid)).Output()
	return strings.TrimSpace(string(text))
}

// unmountBelow has nothing to do: Nomad makes mounts only on Linux.
func unmountBelow(string) error { return nil }
