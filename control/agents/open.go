package agents

import (
	"context"
	"errors"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

// Open starts a stream to a space's agent. The caller has checked who asks.
func (r *Registry) Open(ctx context.Context, space *model.Space, request protocol.Request) (protocol.Stream, error) {
	agent := r.awaitReturn(ctx, space, nil)
	if !agent.Connected && space.State == wire.Running {
		return nil, model.Errorf(model.ErrUnavailable, "space %q has lost its connection to Yurt", space.Name)
	}
	if !agent.Connected {
		return nil, model.Errorf(model.ErrConflict, "space %q %s: %s", space.Name, space.State.Predicate(), space.Reason)
	}
	stream, err := agent.conn.Open(ctx, request)
	if errors.Is(err, errNoRelay) {
		// If that server has just died, the agent is about to turn up at another.
		if moved := r.awaitReturn(ctx, space, agent.conn); moved.Connected && moved.conn != agent.conn {
			stream, err = moved.conn.Open(ctx, request)
		}
	}
	var refused *protocol.RefusedError
	switch {
	case errors.As(err, &refused):
		return nil, model.Errorf(model.ErrConflict, "%s", refused.Reason)
	case err != nil:
		return nil, model.Errorf(model.ErrUnavailable, "space %q does not answer: %v", space.Name, err)
	}
	return stream, nil
}

// Await is State that gives the agent of a running space its Grace to come back.
func (r *Registry) Await(ctx context.Context, space *model.Space) State {
	return r.awaitReturn(ctx, space, nil).State
}

// awaitReturn waits for the agent of a running space to have a link other than the dead one.
func (r *Registry) awaitReturn(ctx context.Context, space *model.Space, dead link) agent {
	back := func(a agent) bool { return a.Connected && a.conn != dead }
	if agent := r.get(space.ID); back(agent) || space.State != wire.Running {
		return agent
	}
	ctx, cancel := context.WithTimeout(ctx, Grace)
	defer cancel()
	for range r.Hub.Each(ctx, live.About(model.AgentChanged, space.ID)) {
		if back(r.get(space.ID)) {
			break
		}
	}
	return r.get(space.ID)
}
