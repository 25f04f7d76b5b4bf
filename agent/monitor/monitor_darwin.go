package monitor

import "github.com/yurt-spaces/yurt/agent/protocol"

// Monitor knows only the disk on macOS, which shows other processes' sockets and CPU time to C alone.
type Monitor struct{}

// New returns a Monitor.
func New(bool) *Monitor { return &Monitor{} }

// Sample returns no ports, and the usage of the disk that holds home.
func (*Monitor) Sample(home string) ([]int, protocol.Usage) { return nil, diskUsage(home) }

// MayHold cannot rule it out.
func (*Monitor) MayHold(int) bool { return true }
