// Package agents keeps the connections of the agents inside spaces: it admits them,
// tells them whose space they serve, and remembers what they last reported.
// No report is stored, and none is trusted. Servers that share a database tell each
// other of their agents, so each can reach them all.
package agents

import (
	"context"
	"reflect"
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
	// Since is when it connected or was lost, or else when this server started. For one of
	// many that are on their way back, it is when the last of the others arrived.
	Since time.Time
}

// A link leads to an agent: it is its connection, or the way to the server that has that.
type link interface {
	Configure(protocol.Config) error
	Open(context.Context, protocol.Request) (protocol.Stream, error)
	Close() error
}

type agent struct {
	State
	ownerID string
	conn    link
}

// Parts is what a Registry works with.
type Parts struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Hub      *live.Hub
	Profiles *profiles.Service
	Peers    Peers
}

// Registry holds at most one agent for each space.
type Registry struct {
	Parts
	keyring keyring
	started time.Time

	admitting, configuring gate

	mu         sync.Mutex
	agents     map[string]agent
	outbox     outbox
	departures map[model.ServerID]chan struct{}
	crowd      crowd
}

// New returns an empty registry.
func New(ctx context.Context, parts Parts) (*Registry, error) {
	r := &Registry{Parts: parts, started: time.Now(), agents: map[string]agent{}, departures: map[model.ServerID]chan struct{}{}}
	r.admitting, r.configuring = make(gate, admittedAtOnce), make(gate, configuredAtOnce)
	r.outbox = outbox{untold: map[string]bool{}, urgent: make(chan struct{}, 1)}
	spaces, err := r.DB.Read(ctx).SpaceStates()
	if err != nil {
		return nil, err
	}
	for _, space := range spaces {
		if space.State == wire.Running && space.OwnerID != nil {
			r.crowd.expect(space.ID, r.started)
		}
	}
	return r, r.DB.Read(ctx).Setting(model.NomadSigningKeys, &r.keyring.keys)
}

// Serve runs the connection of an admitted agent until it or ctx ends.
func (r *Registry) Serve(ctx context.Context, identity nomad.Identity, conn *protocol.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	spaceID := identity.SpaceID
	ownerID, err := r.greet(ctx, spaceID, conn)
	if err != nil {
		return err
	}
	go r.serveKeyAgent(ctx, conn, spaceID)

	// An agent counts as connected from its first report, which says how far it has come.
	status, err := conn.NextStatus()
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.attach(spaceID, conn, report{OwnerID: ownerID, AllocID: identity.AllocID, Status: &status})
	r.outbox.add(spaceID, true, true)
	r.mu.Unlock()
	for {
		status, err := conn.NextStatus()
		if !r.update(spaceID, conn, status, err == nil) {
			return err
		}
	}
}

// greet sends an agent its first configuration.
func (r *Registry) greet(ctx context.Context, spaceID string, conn *protocol.Conn) (ownerID string, err error) {
	var config protocol.Config
	err = r.configuring.pass(ctx, func() error {
		space, err := r.DB.Read(ctx).Space(spaceID)
		if err != nil {
			return err
		}
		ownerID = space.Changed(model.AgentChanged).OwnerID
		config, err = r.configOf(ctx, space)
		return err
	})
	if err != nil {
		return "", err
	}
	return ownerID, conn.Configure(config) // outside the gate, which a stalled agent would block
}

// update records a report, or the end of the connection, and returns whether to read on.
func (r *Registry) update(spaceID string, conn *protocol.Conn, status protocol.Status, connected bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.agents[spaceID]
	if current.conn != conn {
		return false
	}
	r.outbox.add(spaceID, false, !connected || !sameButForUse(current.Status, status))
	if connected {
		r.record(spaceID, report{OwnerID: current.ownerID, Status: &status})
	} else {
		r.lose(spaceID)
	}
	return connected
}

func sameButForUse(a, b protocol.Status) bool {
	a.Usage, a.LastUsed, a.LastActive = b.Usage, b.LastUsed, b.LastActive
	return reflect.DeepEqual(a, b)
}

// attach makes a link the way to a space's agent. The caller holds the lock.
func (r *Registry) attach(spaceID string, conn link, first report) {
	if replaced, here := r.agents[spaceID].conn.(*protocol.Conn); here {
		go replaced.Close()
	}
	r.crowd.arrive(spaceID, time.Now())
	r.set(spaceID, model.AgentChanged, agent{State{Connected: true, AllocID: first.AllocID, Status: *first.Status, Since: time.Now()}, first.OwnerID, conn})
}

// record takes in a connected agent's next report. The caller holds the lock.
func (r *Registry) record(spaceID string, next report) {
	current, subject := r.agents[spaceID], model.UsageChanged
	if next.Status.Phase != current.Status.Phase || next.Status.Problem != current.Status.Problem {
		subject = model.AgentChanged
	}
	current.Status, current.ownerID = *next.Status, next.OwnerID
	current.History = remember(current.History, current.Status.Usage, time.Now())
	r.set(spaceID, subject, current)
}

// lose marks an agent as away. The caller holds the lock.
func (r *Registry) lose(spaceID string) {
	r.set(spaceID, model.AgentChanged, agent{State: State{Since: time.Now()}, ownerID: r.agents[spaceID].ownerID})
}

func (r *Registry) set(spaceID string, subject model.Subject, to agent) {
	r.agents[spaceID] = to
	r.Hub.Publish(model.Changed{Subject: subject, ID: spaceID, OwnerID: to.ownerID})
}

func (r *Registry) get(spaceID string) agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	agent, known := r.agents[spaceID]
	if !known {
		agent.Since = r.started
	}
	if r.crowd.awaited[spaceID] {
		agent.Since = r.crowd.moved
	}
	return agent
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
	r.forget(spaceID)
	_ = r.command(order{SpaceID: spaceID, Forget: true}) // a server that misses it keeps a few bytes
}

func (r *Registry) forget(spaceID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if conn, here := r.agents[spaceID].conn.(*protocol.Conn); here {
		go conn.Close()
	}
	delete(r.agents, spaceID)
	delete(r.crowd.awaited, spaceID)
}
