//go:build unix

package agent

import "context"

// Simulate starts an agent that shares its process with any number of others, to measure
// a server under their load. It has no task and no key agent, and ends with the process.
func Simulate(url, identity string, sample Sampler) {
	a, ctx := newAgent(false), context.Background()
	go a.stayConnected(ctx, server{url: url, token: func() ([]byte, error) { return []byte(identity), nil }})
	go a.live(ctx, sample)
	go a.report()
}
