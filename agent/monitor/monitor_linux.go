package monitor

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
)

// Monitor samples one space. It is for one goroutine.
type Monitor struct {
	processes func() []int
	cgroup    cgroup
	owned     map[string]bool // whether each listening socket is the space's, by inode
	cpu       time.Duration
	sampled   time.Time
}

// New watches every visible process if ownsNamespace, and otherwise this program's descendants.
func New(ownsNamespace bool) *Monitor {
	m := &Monitor{processes: process.Descendants}
	if ownsNamespace {
		m.processes = process.Visible
	}
	membership, _ := os.ReadFile("/proc/self/cgroup") // without it, the processes are added up
	m.cgroup = findCgroup("/sys/fs/cgroup", string(membership), os.Getenv("NOMAD_ALLOC_ID"), ownsNamespace)
	return m
}

// Sample returns the space's ports and usage. CPU is the mean since the last call.
func (m *Monitor) Sample(home string) (ports []int, usage protocol.Usage) {
	pids := sync.OnceValue(m.processes)
	used, ok := m.cgroup.read()
	if !ok {
		used = addUp(pids())
	}
	usage = diskUsage(home)
	usage.Memory, usage.MemoryLimit = used.memory, cmp.Or(used.memoryLimit, jobMemoryLimit())
	if !m.sampled.IsZero() {
		usage.CPU = max(0, float64(used.cpu-m.cpu)/float64(time.Since(m.sampled)))
	}
	m.cpu, m.sampled = used.cpu, time.Now()
	return m.ports(pids), usage
}

type consumption struct {
	cpu                 time.Duration
	memory, memoryLimit int64
}

func addUp(pids []int) (used consumption) {
	self := os.Getpid() // it holds the CPU time of the children that have ended
	for _, pid := range append(slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return pid == self }), self) {
		stat := process.ReadStat(pid)
		used.cpu += time.Duration(stat.Ticks) * 10 * time.Millisecond
		used.memory += stat.ResidentPages * int64(os.Getpagesize())
	}
	return used
}

func jobMemoryLimit() int64 {
	reserved, _ := strconv.ParseInt(os.Getenv("NOMAD_MEMORY_LIMIT"), 10, 64)
	most, _ := strconv.ParseInt(os.Getenv("NOMAD_MEMORY_MAX_LIMIT"), 10, 64)
	return max(reserved, most) << 20
}
