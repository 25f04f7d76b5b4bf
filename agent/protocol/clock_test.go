package protocol

import (
	"testing"
	"time"
)

func TestAWrongClockDoesNotMakeASpaceIdle(t *testing.T) {
	var conn Conn
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	theirs := now.Add(-time.Hour)
	for _, delay := range []time.Duration{time.Millisecond, 3 * time.Second} {
		got := conn.onOurClock(Status{Clock: theirs, LastActive: theirs, LastUsed: theirs}, now.Add(delay))
		if !got.LastActive.Equal(now) || !got.LastUsed.Equal(now) {
			t.Errorf("a report that took %v: got %+v, want %v", delay, got, now)
		}
	}
}
