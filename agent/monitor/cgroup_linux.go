package monitor

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// noLimit is below the huge number with which cgroup v1 says that there is none.
const noLimit = 1 << 60

// cgroup maps a v1 controller, or "" for v2, to its folder.
type cgroup map[string]string

// findCgroup returns only cgroups that are the task's alone. Under raw_exec
// without root, the agent shares one with the user's whole desktop.
func findCgroup(root, membership, allocID string, inContainer bool) cgroup {
	found := cgroup{}
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || !inContainer && (allocID == "" || !strings.Contains(fields[2], allocID)) {
			continue
		}
		for controller := range strings.SplitSeq(fields[1], ",") {
			dir := filepath.Join(root, controller, fields[2])
			if _, err := os.Stat(dir); err != nil && inContainer {
				dir = filepath.Join(root, controller) // Docker mounts the container's own cgroup here
			}
			found[controller] = dir
		}
	}
	return found
}

// read leaves out the file cache that the kernel would drop first, as docker stats does.
func (c cgroup) read() (used consumption, ok bool) {
	if memory := c.number("", "memory.current", ""); memory > 0 {
		return consumption{
			cpu:         time.Duration(c.number("", "cpu.stat", "usage_usec ")) * time.Microsecond,
			memory:      memory - c.number("", "memory.stat", "inactive_file "),
			memoryLimit: c.number("", "memory.max", ""),
		}, true
	}
	memory := c.number("memory", "memory.usage_in_bytes", "")
	used = consumption{
		cpu:    time.Duration(c.number("cpuacct", "cpuacct.usage", "")),
		memory: memory - c.number("memory", "memory.stat", "total_inactive_file "),
	}
	if limit := c.number("memory", "memory.limit_in_bytes", ""); limit < noLimit {
		used.memoryLimit = limit
	}
	return used, memory > 0 && used.cpu > 0
}

// number reads what follows prefix on a line of a file. It is 0 if that is missing, or is "max".
func (c cgroup) number(controller, file, prefix string) int64 {
	if c[controller] == "" {
		return 0
	}
	text, _ := os.ReadFile(filepath.Join(c[controller], file))
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			n, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return n
		}
	}
	return 0
}
