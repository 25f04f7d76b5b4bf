package agents

import (
	"context"
	"time"
)

const (
	// longestReturn bounds how long the return of others can excuse an agent's absence.
	longestReturn = 30 * time.Second
	// smallCrowd is as many as come back with no one noticing the work.
	smallCrowd = 100
	// Admitting fewer at a time than are then configured keeps the queue outside, where giving up costs nothing.
	admittedAtOnce, configuredAtOnce = 2, 4
)

// A gate lets a few through at a time, so that a crowd leaves the database's connections to everyone else.
type gate chan struct{}

func (g gate) pass(ctx context.Context, work func() error) error {
	select {
	case g <- struct{}{}:
		defer func() { <-g }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Crowded reports whether many agents are on their way back, which work that can wait should let them do first.
func (r *Registry) Crowded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.crowd.awaited) > smallCrowd && time.Since(r.crowd.moved) < Grace
}

// crowd is the agents that a server's restart or death cut off together. Admitting thousands
// takes longer than their Grace, so that counts from the last arrival. The registry's lock guards it.
type crowd struct {
	awaited      map[string]bool // by space
	began, moved time.Time
}

func (c *crowd) expect(spaceID string, now time.Time) {
	if now.Sub(c.moved) >= Grace { // whoever is left of an earlier crowd has had their time
		c.awaited = map[string]bool{}
	}
	c.awaited[spaceID], c.began, c.moved = true, now, now
}

func (c *crowd) arrive(spaceID string, now time.Time) {
	if c.awaited[spaceID] && now.Sub(c.moved) < Grace && now.Sub(c.began) < longestReturn {
		c.moved = now
	}
	delete(c.awaited, spaceID)
}
