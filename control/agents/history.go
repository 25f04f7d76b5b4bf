package agents

import (
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
)

const (
	// HistorySpan is how far back usage is remembered.
	HistorySpan = 10 * time.Minute
	sampleGap   = 4 * time.Second
)

// SampleOf is a report of usage, as of a moment.
func SampleOf(usage protocol.Usage, at time.Time) wire.Sample {
	return wire.Sample{Time: at, CPU: usage.CPU, Memory: usage.Memory, Disk: usage.Disk}
}

// remember adds a report unless the last is too recent, and drops the old. It overwrites no sample, since readers share them.
func remember(history []wire.Sample, usage protocol.Usage, now time.Time) []wire.Sample {
	if usage == (protocol.Usage{}) || len(history) > 0 && now.Sub(history[len(history)-1].Time) < sampleGap {
		return history
	}
	for len(history) > 0 && now.Sub(history[0].Time) > HistorySpan {
		history = history[1:]
	}
	return append(history, SampleOf(usage, now))
}
