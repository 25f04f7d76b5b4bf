package agents

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/model"
)

// Other servers learn of usage and activity this often, and of all else at once.
const usageInterval = 2 * time.Second

// news is what a server tells the others of the agents that are connected to it.
type news struct {
	Address string            `json:",omitempty"`
	Reports map[string]report `json:",omitempty"` // by space
	All     bool              `json:",omitempty"` // it holds no agents but these
	Hello   bool              `json:",omitempty"` // it asks for all of theirs
	Order   *order            `json:",omitempty"`
}

type report struct {
	OwnerID, AllocID string
	Status           *protocol.Status // nil once the agent is lost
	// Arrived says that the agent has just dialled in, so any other connection of its is dead.
	Arrived bool `json:",omitempty"`
}

// outbox is what the other servers have yet to hear. The registry's lock guards it.
type outbox struct {
	servers    []model.ServerID // as last seen, this one included
	untold     map[string]bool  // by space: whether its agent arrived
	all, hello bool
	urgent     chan struct{}
}

func (o *outbox) add(spaceID string, arrived, urgent bool) {
	if len(o.servers) < 2 {
		return // whoever comes will ask
	}
	if o.untold[spaceID] = o.untold[spaceID] || arrived; urgent {
		o.hurry()
	}
}

func (o *outbox) addAll(hello bool) {
	o.all, o.hello = true, o.hello || hello
	o.hurry()
}

func (o *outbox) hurry() {
	select {
	case o.urgent <- struct{}{}:
	default:
	}
}

// Share tells the other servers of this one's agents, until ctx ends.
func (r *Registry) Share(ctx context.Context) {
	for ticks := time.Tick(usageInterval); ; {
		select {
		case <-r.outbox.urgent:
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if n := r.takeNews(); (n.All || len(n.Reports) > 0) && r.DB.Tell(ctx, n) != nil {
			r.mu.Lock()
			r.outbox.all, r.outbox.hello = true, true // at the next tick
			r.mu.Unlock()
		}
	}
}

func (r *Registry) takeNews() news {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := news{Address: r.Peers.Address, Reports: map[string]report{}, All: r.outbox.all, Hello: r.outbox.hello}
	spaces := maps.Keys(r.outbox.untold)
	if n.All {
		spaces = maps.Keys(r.agents)
	}
	for id := range spaces {
		agent := r.agents[id]
		if _, here := agent.conn.(*protocol.Conn); here {
			n.Reports[id] = report{agent.ownerID, agent.AllocID, &agent.Status, r.outbox.untold[id]}
		} else if !n.All {
			n.Reports[id] = report{}
		}
	}
	clear(r.outbox.untold)
	r.outbox.all, r.outbox.hello = false, false
	return n
}

// Hear takes in what another server has told. It never blocks.
func (r *Registry) Hear(ctx context.Context, from model.ServerID, message []byte) {
	var n news
	if json.Unmarshal(message, &n) != nil {
		return
	}
	if n.Order != nil {
		go r.obey(ctx, *n.Order)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, report := range n.Reports {
		r.hearOf(elsewhere{r, from, n.Address, id, report.AllocID}, report)
	}
	if n.All {
		r.loseWhere(func(link elsewhere) bool { return link.server == from && n.Reports[link.spaceID].Status == nil })
	}
	if n.Hello {
		r.outbox.addAll(false)
	}
}

func (r *Registry) hearOf(link elsewhere, report report) {
	current := r.agents[link.spaceID]
	known, isElsewhere := current.conn.(elsewhere)
	sameServer := isElsewhere && known.server == link.server
	switch {
	case report.Status == nil && sameServer:
		r.lose(link.spaceID)
	case report.Status == nil && current.Connected && !isElsewhere:
		r.outbox.add(link.spaceID, false, true) // others may have believed the dead connection over this one
	case report.Status == nil:
	case report.Arrived || !current.Connected || sameServer && known != link:
		r.attach(link.spaceID, link, report)
	case sameServer:
		r.record(link.spaceID, report)
	}
}

// Joined makes up for the news and the orders that were lost while this server did not listen. It never blocks.
func (r *Registry) Joined(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outbox.addAll(true)
	for id, agent := range r.agents {
		if _, here := agent.conn.(*protocol.Conn); here {
			go r.obey(ctx, order{SpaceID: id, Configure: true})
		}
	}
}

// Present takes the agents of servers that have gone as lost. It never blocks.
func (r *Registry) Present(servers []model.ServerID) {
	slices.Sort(servers)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(servers, r.outbox.servers) {
		r.outbox.servers = servers
		r.outbox.addAll(true)
	}
	r.loseWhere(func(link elsewhere) bool { return !slices.Contains(servers, link.server) })
	for server, departure := range r.departures {
		if !slices.Contains(servers, server) {
			close(departure)
			delete(r.departures, server)
		}
	}
}

func (r *Registry) loseWhere(lost func(elsewhere) bool) {
	for id, agent := range r.agents {
		if link, isElsewhere := agent.conn.(elsewhere); isElsewhere && lost(link) {
			r.lose(id)
			if agent.ownerID != "" {
				r.crowd.expect(id, time.Now())
			}
		}
	}
}
