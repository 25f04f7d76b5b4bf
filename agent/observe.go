//go:build unix

package agent

import (
	"math"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/agent/monitor"
	"github.com/yurt-spaces/yurt/agent/protocol"
)

const (
	sampleInterval = 2 * time.Second
	// quietInterval is how often a space reports while nothing moves. Thousands share one server.
	quietInterval = 30 * time.Second
	// busyCores is above what idle editors and language servers use, and below any build.
	busyCores = 0.25
	// What usage must move by to be reported at once.
	notableCores, notableShare = 0.05, 0.02
)

// A Sampler returns a space's listening ports and its usage.
type Sampler func(home string) (ports []int, usage protocol.Usage)

// observe samples the space for ever.
func (a *agent) observe(sample Sampler) {
	var reported protocol.Status
	var reportedAt time.Time
	for ticks := time.Tick(sampleInterval); ; <-ticks {
		ports, usage := sample(a.environment().Home())
		if usage.CPU >= busyCores || a.awaited.Load() > 0 {
			a.busy()
		}
		a.mu.Lock()
		a.ports, a.usage = ports, usage
		a.mu.Unlock()
		if status := a.status(); moved(reported, status) || time.Since(reportedAt) >= quietInterval {
			reported, reportedAt = status, time.Now()
			a.changed()
		}
	}
}

// moved compares what changes unannounced.
func moved(from, to protocol.Status) bool {
	apart := func(a, b int64) bool { return math.Abs(float64(a-b)) > notableShare*float64(a) }
	return !slices.Equal(from.Ports, to.Ports) || !from.LastActive.Equal(to.LastActive) || !from.LastUsed.Equal(to.LastUsed) ||
		math.Abs(from.Usage.CPU-to.Usage.CPU) > notableCores || apart(from.Usage.Memory, to.Usage.Memory) || apart(from.Usage.Disk, to.Usage.Disk)
}

// holds looks afresh at a port that the last sample lacks, so that an app is offered as soon as it listens.
func (a *agent) holds(port int) bool {
	a.mu.Lock()
	sampled := slices.Contains(a.ports, port)
	a.mu.Unlock()
	return sampled || monitor.New(a.ownsNamespace).MayHold(port)
}
