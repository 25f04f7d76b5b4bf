package protocol

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAStatusIsBounded(t *testing.T) {
	now := time.Now()
	got := Status{
		Phase: "other", Problem: "a\x1b[2J\nb", Ports: []int{80, 0, 22, 80, 70000}, Terminals: []string{"<b>", "main"},
		Apps:  map[string]AppState{"web": AppHealthy, "odd": "other", "\x1b": AppHealthy},
		Usage: Usage{CPU: -1, Memory: -1, Disk: 5}, LastActive: now.Add(time.Hour),
	}.Bounded(now)
	want := Status{
		Phase: PhaseStarting, Problem: "a [2J b", Ports: []int{22, 80}, Terminals: []string{"main"},
		Apps: map[string]AppState{"web": AppHealthy}, Usage: Usage{Disk: 5}, LastActive: now,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	large := Status{Problem: strings.Repeat("é", 1<<16)}
	for port := range 1 << 16 {
		large.Ports = append(large.Ports, port)
	}
	if got := large.Bounded(now); len(got.Ports) != MaxPorts || len([]rune(got.Problem)) != maxProblemRunes {
		t.Errorf("got %d ports and a problem of %d bytes", len(got.Ports), len(got.Problem))
	}
}

func TestAnOversizedFrameIsRefusedUnread(t *testing.T) {
	_, _, err := NewFrameReader(bytes.NewReader([]byte{0, 0xff, 0, 0, 0})).Next()
	if err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v, want the limit named", err)
	}
}
