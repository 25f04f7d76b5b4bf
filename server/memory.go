package server

import (
	"context"
	"os"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"
)

// Thousands of agents make a heap that is large and hardly changes. Letting it double before each
// collection, as Go does by default, would spend hundreds of megabytes to save little time.
const (
	largeHeap                  = 64 << 20
	usualGrowth, growthIfLarge = 100, 30 // in percent
	heapCheckInterval          = time.Second
)

// spareMemory returns what starting up has used, and then keeps a large heap tight, until ctx ends.
func spareMemory(ctx context.Context) {
	debug.FreeOSMemory()
	if os.Getenv("GOGC") != "" {
		return
	}
	live, current := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}, usualGrowth
	for ticks := time.Tick(heapCheckInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		growth := usualGrowth
		if runtimemetrics.Read(live); live[0].Value.Uint64() > largeHeap {
			growth = growthIfLarge
		}
		if growth != current { // setting it stops the world
			debug.SetGCPercent(growth)
			current = growth
		}
	}
}
