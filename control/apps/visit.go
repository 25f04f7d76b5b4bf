package apps

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// A browser without a pass goes from an app's origin to OpenPath on the dashboard,
// which knows its session, and comes back to EnterPath with a ticket.
const (
	OpenPath  = "/apps/open"
	EnterPath = "/.yurt/enter"
)

// admit returns the space behind an address if who, who may be nobody, may open it.
// One that they may not open and one that does not exist get the same answer.
func (s *Service) admit(ctx context.Context, who model.Actor, address Address) (*model.Space, error) {
	refusal := access.SignedIn(who)
	signedIn := refusal == nil
	if signedIn {
		refusal = model.Errorf(model.ErrNotFound, "there is no such app, or it is not shared with you")
	}
	space, err := s.DB.Read(ctx).Space(address.SpaceID)
	if errors.Is(err, model.ErrNotFound) {
		return nil, refusal
	}
	if err != nil || access.Space(who, space, access.Enter, "") == nil {
		return space, err
	}
	shares, err := s.DB.Read(ctx).Shares(space)
	if audience := shares[address.Port]; err != nil || audience == wire.Anyone || audience == wire.SignedIn && signedIn {
		return space, err
	}
	return nil, refusal
}

// Entrance returns the one-time URL that lets who's browser into an app, and on to a path there.
func (s *Service) Entrance(ctx context.Context, who model.Actor, app, path string) (string, error) {
	address, err := ParseAddress(app)
	if err != nil || s.Domain.Host == "" {
		return "", model.NotFound("app", app)
	}
	if _, err := s.admit(ctx, who, address); err != nil {
		return "", err
	}
	ticket, err := s.Accounts.NewTicket(ctx, who, address.String())
	return s.Domain.Origin(address) + EnterPath + "?" + url.Values{"ticket": {ticket}, "path": {path}}.Encode(), err
}

// Dial connects to the port of a visit.
type Dial func(context.Context) (net.Conn, error)

// Visit calls serve if who may open an address. The context that serve gets ends as soon as they no longer may.
func (s *Service) Visit(ctx context.Context, who model.Actor, address Address, serve func(context.Context, Dial)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := s.Hub.Watch(ctx, live.About(model.SpaceChanged, address.SpaceID))
	space, err := s.admit(ctx, who, address)
	if err != nil {
		return err
	}
	if err := s.checkOwnPort(ctx, space, address.Port); err != nil {
		return err
	}
	if access.Space(who, space, access.Enter, "") == nil { // rather than visit a port that is open to them
		if err := spaces.NoteEntry(ctx, s.DB, who, space); err != nil {
			return err
		}
	}
	go func() {
		defer cancel()
		s.whileAdmitted(ctx, who, address, changed)
	}()
	visit := ctx
	if who.TokenID != "" {
		visit, _ = s.Accounts.WhileValid(ctx, who) // it ends with ctx
	}
	serve(visit, func(ctx context.Context) (net.Conn, error) {
		stream, err := s.Agents.Open(ctx, space, protocol.Request{Kind: protocol.KindPort, Port: address.Port})
		if errors.Is(err, model.ErrConflict) {
			return nil, model.Errorf(model.ErrUnavailable, "%s", err)
		}
		return stream, err
	})
	return nil
}

func (s *Service) whileAdmitted(ctx context.Context, who model.Actor, address Address, changed <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			if _, err := s.admit(ctx, who, address); err != nil {
				return
			}
		}
	}
}

// checkOwnPort keeps visitors from the rest of the node's loopback, which a space on the host's network can dial.
func (s *Service) checkOwnPort(ctx context.Context, space *model.Space, port int) error {
	agent := s.Agents.Await(ctx, space)
	switch {
	case !agent.Connected && space.State == wire.Running:
		return model.Errorf(model.ErrUnavailable, "the space has lost its connection to Yurt")
	case !agent.Connected:
		return model.Errorf(model.ErrUnavailable, "the space %s", space.State.Predicate())
	case slices.Contains(agent.Status.Ports, port):
		return nil
	}
	setup, err := latestSetup(s.DB.Read(ctx), space)
	answers := func(app templates.App) bool {
		return app.Port == port && (!setup.MustHold(app) || agent.Status.Apps[app.Name] == protocol.AppHealthy)
	}
	if err == nil && !slices.ContainsFunc(setup.Settings.Apps, answers) {
		return model.Errorf(model.ErrUnavailable, "nothing in the space listens on port %d", port)
	}
	return err
}
