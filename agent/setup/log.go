package setup

import (
	"fmt"
	"io"
	"slices"
	"sync"
)

// logLimit is how much of the newest output a Log keeps at least.
const logLimit = 256 << 10

// Log is the output of a space's scripts and apps. No reader can hold up a writer.
type Log struct {
	mirror io.Writer

	mu      sync.Mutex
	kept    []byte
	dropped int64
	grown   chan struct{}
}

// NewLog also writes everything to mirror, the task's own output.
func NewLog(mirror io.Writer) *Log { return &Log{mirror: mirror, grown: make(chan struct{})} }

func (l *Log) Write(p []byte) (int, error) {
	_, _ = l.mirror.Write(p) // a script must not fail for want of a log collector
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = append(l.kept, p...)
	if excess := len(l.kept) - logLimit; excess > logLimit/2 {
		l.kept = slices.Delete(l.kept, 0, excess)
		l.dropped += int64(excess)
	}
	close(l.grown)
	l.grown = make(chan struct{})
	return len(p), nil
}

func (l *Log) say(format string, args ...any) { fmt.Fprintf(l, "yurt: "+format+"\n", args...) }

// Send writes the log to w. With follow, it goes on until stop is closed or w fails.
func (l *Log) Send(w io.Writer, follow bool, stop <-chan struct{}) {
	for offset := int64(0); ; {
		var text []byte
		l.mu.Lock()
		if offset < l.dropped {
			text = fmt.Appendf(nil, "\nyurt: %d bytes of output were not kept\n", l.dropped-offset)
		}
		text = append(text, l.kept[max(0, offset-l.dropped):]...)
		offset = l.dropped + int64(len(l.kept))
		grown := l.grown
		l.mu.Unlock()
		if _, err := w.Write(text); err != nil || !follow {
			return
		}
		select {
		case <-grown:
		case <-stop:
			return
		}
	}
}
