package local

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// commandLine is "" for a process that is gone.
func commandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.TrimSpace(strings.ReplaceAll(string(text), "\x00", " "))
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// unmountBelow removes the mounts that Nomad keeps in its client's folder until it
// collects an allocation. Disks that the user has mounted for volumes stay.
func unmountBelow(dir string) error {
	table, err := os.ReadFile("/proc/self/mounts")
	errs := []error{err}
	for _, line := range slices.Backward(strings.Split(string(table), "\n")) {
		fields := strings.Split(line, " ")
		if len(fields) < 2 {
			continue
		}
		point := mountEscapes.Replace(fields[1])
		if !strings.HasPrefix(point, dir+"/client/alloc") && !strings.HasPrefix(point, dir+"/client/state/") {
			continue
		}
		// EINVAL and ENOENT: it went together with a mount that it mirrored.
		if err := unix.Unmount(point, unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
			errs = append(errs, fmt.Errorf("unmounting %s: %w", point, err))
		}
	}
	return errors.Join(errs...)
}
