package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/nomad"
)

// check is one question that is asked again and again.
type check struct {
	mu      sync.Mutex
	last    Condition
	askedAt time.Time // zero unless an answer is outstanding
}

func (c *check) condition(atFirst Condition) Condition {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.askedAt.IsZero() && time.Since(c.askedAt) > checkPatience {
		return Unreachable
	}
	return cmp.Or(c.last, atFirst)
}

// repeat asks until ctx ends, and logs each change of the answer.
func (c *check) repeat(ctx context.Context, log *slog.Logger, ask func(context.Context) error) {
	for before := OK; ; {
		c.mu.Lock()
		c.askedAt = time.Now()
		c.mu.Unlock()
		err := ask(ctx)
		if ctx.Err() != nil {
			return
		}
		now := conditionAfter(err)
		c.mu.Lock()
		c.last, c.askedAt = now, time.Time{}
		c.mu.Unlock()

		switch now {
		case before:
		case OK:
			log.Info("a dependency is back")
		default:
			log.Warn("a dependency cannot be used", "error", err)
		}
		before = now
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkInterval):
		}
	}
}

func conditionAfter(err error) Condition {
	switch {
	case err == nil:
		return OK
	case nomad.IsRefusal(err):
		return Refused
	}
	return Unreachable
}
