package agents

import (
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
)

func TestHistoryIsBoundedHoweverOftenAnAgentReports(t *testing.T) {
	var history []wire.Sample
	now := time.Now()
	for range 36_000 {
		now = now.Add(100 * time.Millisecond)
		history = remember(history, protocol.Usage{Memory: 1}, now)
	}
	if want := int(HistorySpan/sampleGap) + 1; len(history) != want || now.Sub(history[want-1].Time) > sampleGap {
		t.Errorf("after an hour there are %d samples, want the newest %d", len(history), want)
	}
}
