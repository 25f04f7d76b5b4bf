// Package agents keeps the connections of the agents inside spaces: it admits them,
// tells them whose space they serve, and remembers what they last reported.
// No report is stored, and none is trusted.
package agents

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/profiles"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Grace is how long a running space's agent may be away before that counts. It
// covers a network blip and a restart of the server.
const Grace = 5 * time.Second

// State is what is known of one space's agent.
type State struct {
	Connected bool
	AllocID   string
	Status    protocol.Status
	History   []wire.Sample // of usage, since it connected; shared, so never changed
	// Since is when it connected or was lost, or else when this server started.
	Since time.Time
}

type agent struct {
	State
	conn *protocol.Conn
}

// Parts is what a Registry works with.
type Parts struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Hub      *live.Hub
	Profiles *profiles.Service
}

// Registry holds at most one agent for each space.
type Registry struct {
	Parts
	keyring keyring
	started time.Time

	mu     sync.Mutex
	agents map[string]agent
}

// New returns an empty registry.
func New(ctx context.Context, parts Parts) (*Registry, error) {
	r := &Registry{Parts: parts, started: time.Now(), agents: map[string]agent{}}
	return r, r.DB.Read(ctx).Setting(model.NomadSigningKeys, &r.keyring.keys)
}

// Serve runs the connection of an admitted agent until it or ctx ends.
func (r *Registry) Serve(ctx context.Context, identity nomad.Identity, conn *protocol.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	space, err := r.DB.Read(ctx).Space(identity.SpaceID)
	if err != nil {
		return err
	}
	if err := r.configure(ctx, conn, space, false); err != nil {
		return err
	}
	go r.serveKeyAgent(ctx, conn, space.ID)

	// An agent counts as connected from its first report, which says how far it has come.
	status, err := conn.NextStatus()
	if err != nil {
		return err
	}
	r.attach(space, agent{State{Connected: true, AllocID: identity.AllocID, Status: status, Since: time.Now()}, conn})
	for {
		status, err := conn.NextStatus()
		if !r.update(space, conn, status, err == nil) {
			return nil
		}
	}
}

func (r *Registry) attach(space *model.Space, newcomer agent) {
	r.mu.Lock()
	replaced := r.agents[space.ID].conn
	r.agents[space.ID] = newcomer
	r.mu.Unlock()
	if replaced != nil {
		replaced.Close()
	}
	r.Hub.Publish(space.Changed(model.AgentChanged))
}

// update records a report, or the end of the connection, and returns whether to read on.
func (r *Registry) update(space *model.Space, conn *protocol.Conn, status protocol.Status, connected bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.agents[space.ID]
	if current.conn != conn {
		return false
	}
	subject := model.UsageChanged
	if status.Phase != current.Status.Phase || status.Problem != current.Status.Problem {
		subject = model.AgentChanged
	}
	current.History = remember(current.History, status.Usage, time.Now())
	if current.Status = status; !connected {
		current, subject = agent{State: State{Since: time.Now()}}, model.AgentChanged
	}
	r.agents[space.ID] = current
	r.Hub.Publish(space.Changed(subject))
	return connected
}

func (r *Registry) get(spaceID string) agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	if agent, known := r.agents[spaceID]; known {
		return agent
	}
	return agent{State: State{Since: r.started}}
}

// State returns what is known of a space's agent.
func (r *Registry) State(spaceID string) State { return r.get(spaceID).State }

// Dismiss disconnects the agent of an allocation that is no longer the space's.
func (r *Registry) Dismiss(spaceID, allocID string) {
	if agent := r.get(spaceID); agent.Connected && agent.AllocID == allocID {
		agent.conn.Close()
	}
}

// Forget drops what is remembered of a deleted space.
func (r *Registry) Forget(spaceID string) {
	r.Dismiss(spaceID, r.State(spaceID).AllocID)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.agents, spaceID)
}

// Open starts a stream to a space's agent. The caller has checked who asks.
func (r *Registry) Open(ctx context.Context, space *model.Space, request protocol.Request) (protocol.Stream, error) {
	agent := r.awaitReturn(ctx, space)
	if !agent.Connected && space.State == wire.Running {
		return nil, model.Errorf(model.ErrUnavailable, "space %q has lost its connection to Yurt", space.Name)
	}
	if !agent.Connected {
		return nil, model.Errorf(model.ErrConflict, "space %q is %s: %s", space.Name, space.State, space.Reason)
	}
	stream, err := agent.conn.Open(ctx, request)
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
	return r.awaitReturn(ctx, space).State
}

func (r *Registry) awaitReturn(ctx context.Context, space *model.Space) agent {
	if agent := r.get(space.ID); agent.Connected || space.State != wire.Running {
		return agent
	}
	ctx, cancel := context.WithTimeout(ctx, Grace)
	defer cancel()
	for range r.Hub.Each(ctx, live.About(model.AgentChanged, space.ID)) {
		if r.State(space.ID).Connected {
			break
		}
	}
	return r.get(space.ID)
}
