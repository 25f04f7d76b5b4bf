package agents

import (
	"context"
	"errors"
	"fmt"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/model"
)

// Peers is how servers that share a database carry streams for each other.
type Peers struct {
	Address string // where the others reach this server
	// Dial connects to what Relay returns for a space on the server at an address.
	Dial func(ctx context.Context, address, spaceID string) (protocol.Stream, error)
}

// errNoRelay says that a request was not sent, so that it is safe to try again.
var errNoRelay = errors.New("the Yurt server that holds its connection cannot be reached")

// elsewhere is the link to an agent that is connected to another server.
type elsewhere struct {
	registry         *Registry
	server           model.ServerID
	address          string
	spaceID, allocID string
}

// Configure has the other server read the configuration for itself, which keeps secrets out of notifications.
func (e elsewhere) Configure(config protocol.Config) error {
	return e.registry.command(order{SpaceID: e.spaceID, Configure: true, Stopping: config.Stopping})
}

func (e elsewhere) Close() error {
	return e.registry.command(order{SpaceID: e.spaceID, Dismiss: e.allocID})
}

func (e elsewhere) Open(ctx context.Context, request protocol.Request) (protocol.Stream, error) {
	stream, err := e.registry.Peers.Dial(ctx, e.address, e.spaceID)
	if err != nil {
		return nil, fmt.Errorf("%w at %s (see --peer-listen and --peer-address): %w", errNoRelay, e.address, err)
	}
	go closeWith(e.registry.departure(e.server), stream)
	return stream, protocol.Ask(ctx, stream, request)
}

// closeWith ends a stream whose server is gone. One that has frozen or lost power closes nothing itself.
func closeWith(departure <-chan struct{}, stream protocol.Stream) {
	select {
	case <-departure:
		stream.Close()
	case <-protocol.Gone(stream):
	}
}

// departure is closed once a server is no longer present.
func (r *Registry) departure(server model.ServerID) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.departures[server] == nil {
		r.departures[server] = make(chan struct{})
	}
	return r.departures[server]
}

// Relay returns what serves another server's stream into a space, if its agent is connected here.
// That server has checked who asks.
func (r *Registry) Relay(spaceID string) (serve func(context.Context, protocol.Stream), here bool) {
	conn, here := r.get(spaceID).conn.(*protocol.Conn)
	return conn.Relay, here
}

// An order is for the server that a space's agent is connected to.
type order struct {
	SpaceID             string
	Configure, Stopping bool   `json:",omitempty"`
	Dismiss             string `json:",omitempty"` // an allocation's ID
	Forget              bool   `json:",omitempty"` // this one is for all servers
}

func (r *Registry) command(o order) error {
	ctx, cancel := context.WithTimeout(context.Background(), Grace)
	defer cancel()
	return r.DB.Tell(ctx, news{Order: &o})
}

func (r *Registry) obey(ctx context.Context, o order) {
	if o.Forget {
		r.forget(o.SpaceID)
	}
	agent := r.get(o.SpaceID)
	conn, here := agent.conn.(*protocol.Conn)
	switch {
	case here && o.Dismiss == agent.AllocID:
		conn.Close()
	case here && o.Configure:
		if space, err := r.DB.Read(ctx).Space(o.SpaceID); err == nil {
			_ = r.configure(ctx, conn, space, o.Stopping) // one that cannot be told hears of it when it reconnects
		}
	}
}
