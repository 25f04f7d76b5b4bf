package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// adoptOrphans keeps daemons in this program's tree where it is not PID 1.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// childLister prefers the kernel's own lists, whose cost does not grow with the
// other spaces on the machine. Not every kernel is built with them.
func childLister() func(pid int) []int {
	if _, err := os.Stat("/proc/thread-self/children"); err == nil {
		return listedChildren
	}
	byParent := map[int][]int{}
	for _, pid := range Visible() {
		parent := int(ReadStat(pid).Parent)
		byParent[parent] = append(byParent[parent], pid)
	}
	return func(pid int) []int { return byParent[pid] }
}

func listedChildren(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		pids = append(pids, numbers(strings.Fields(string(text)))...)
	}
	return pids
}

// Visible lists every process in this PID namespace.
func Visible() []int {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			found = append(found, n)
		}
	}
	return found
}

// Stat is what the kernel counts for a process.
type Stat struct {
	Parent        int64
	Ticks         int64 // hundredths of a second of CPU, with those of the children it has reaped
	ResidentPages int64
}

// ReadStat returns zeros for a process that has ended.
func ReadStat(pid int) Stat {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The second field is the name, which may hold spaces and brackets.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < 22 {
		return Stat{}
	}
	field := func(number int) int64 { // as numbered in proc_pid_stat(5)
		n, _ := strconv.ParseInt(fields[number-3], 10, 64)
		return n
	}
	return Stat{Parent: field(4), Ticks: field(14) + field(15) + field(16) + field(17), ResidentPages: field(24)}
}
