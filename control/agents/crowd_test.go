package agents

import (
	"fmt"
	"testing"
	"time"
)

func TestOthersReturningExcuseAnAbsenceOnlyForSoLong(t *testing.T) {
	for _, c := range []struct {
		name      string
		prefix    string
		gap, want time.Duration
	}{
		{"a steady stream", "awaited-", time.Second, longestReturn - time.Second},
		{"stragglers", "awaited-", Grace, 0},
		{"new spaces", "new-", time.Second, 0},
	} {
		var waiting crowd
		began := time.Now()
		for i := range 100 {
			waiting.expect(fmt.Sprint("awaited-", i), began)
		}
		for i := range 99 {
			waiting.arrive(fmt.Sprint(c.prefix, i), began.Add(time.Duration(i+1)*c.gap))
		}
		if got := waiting.moved.Sub(began); got != c.want {
			t.Errorf("with %s, the grace of the last agent counts from %v, want %v", c.name, got, c.want)
		}
	}
}
