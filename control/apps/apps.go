// Package apps owns the ports of spaces as a browser sees them: their addresses,
// who may open each, and which may be dialled at all. It speaks no HTTP.
package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// Service is the use cases of apps and ports.
type Service struct {
	DB       *model.DB
	Accounts *accounts.Service
	Agents   *agents.Registry
	Hub      *live.Hub
	Domain   Domain
}

// Ports lists a space's apps, and then the other ports that it listens on or has shared.
func (s *Service) Ports(ctx context.Context, who model.Actor, ref string) ([]wire.Port, error) {
	q := s.DB.Read(ctx)
	space, err := spaces.Find(q, who, access.Enter, ref)
	if err != nil {
		return nil, err
	}
	return s.portsOf(q, space)
}

func (s *Service) portsOf(q model.Queries, space *model.Space) (ports []wire.Port, err error) {
	setup, err := latestSetup(q, space)
	if err != nil {
		return nil, err
	}
	apps := setup.Settings.Apps
	shares, err := q.Shares(space)
	if err != nil {
		return nil, err
	}
	status := s.Agents.State(space.ID).Status
	for _, number := range slices.Concat(status.Ports, slices.Sorted(maps.Keys(shares))) {
		if !hasPort(apps, number) {
			apps = append(apps, templates.App{Port: number})
		}
	}
	for _, app := range apps {
		port := wire.Port{
			Port: app.Port, App: app.Name, Label: cmp.Or(app.Label, app.Name),
			State: cmp.Or(string(status.Apps[app.Name]), "closed"), Audience: cmp.Or(shares[app.Port], wire.OwnerOnly),
		}
		if app.Name == "" && slices.Contains(status.Ports, app.Port) {
			port.State = "listening"
		}
		if origin := s.Domain.Origin(Address{space.ID, app.Port}); origin != "" {
			port.URL = origin + cmp.Or(app.Path, "/")
		}
		ports = append(ports, port)
	}
	return ports, nil
}

// latestSetup is empty for a space that has never run.
func latestSetup(q model.Queries, space *model.Space) (render.Setup, error) {
	launch, err := q.Launch(space.ID)
	if errors.Is(err, model.ErrNotFound) {
		return render.Setup{}, nil
	} else if err != nil {
		return render.Setup{}, err
	}
	return render.SetupOf(launch)
}

func hasPort(apps []templates.App, port int) bool {
	return slices.ContainsFunc(apps, func(app templates.App) bool { return app.Port == port })
}

var audienceNames = map[wire.Audience]string{wire.OwnerOnly: "its owner alone", wire.SignedIn: "everyone who is signed in", wire.Anyone: "anyone"}

// Share says who may open a port until the space next stops. Whoever loses access is cut off at once.
func (s *Service) Share(ctx context.Context, who model.Actor, ref string, port int, audience wire.Audience) error {
	if audienceNames[audience] == "" {
		return wire.FieldErrors{"audience": "must be owner, users or anyone"}
	}
	if port < 1 || port > highestPort {
		return wire.FieldErrors{"port": fmt.Sprintf("must be between 1 and %d", highestPort)}
	}
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		space, err := spaces.Find(tx.Queries, who, access.Invite, ref)
		if err != nil {
			return err
		}
		var policy wire.AppPolicy
		switch err := tx.Setting(model.AppPolicy, &policy); {
		case err != nil:
			return err
		case audience == wire.Anyone && !policy.AllowPublic:
			return model.Errorf(model.ErrForbidden, "ports cannot be opened to anyone here; an admin can allow it with `yurt sharing --allow-public`")
		case audience != wire.OwnerOnly && space.Wanted != model.WantRunning:
			return model.Errorf(model.ErrConflict, "space %q %s, and a port is shared only until the next stop", space.Name, space.State.Predicate())
		}
		if err := tx.SetShare(space, port, audience); err != nil {
			return err
		}
		return tx.Note(space, wire.Requested, fmt.Sprintf("Port %d opened to %s", port, audienceNames[audience]))
	})
}

// Policy returns what admins allow of sharing.
func (s *Service) Policy(ctx context.Context, who model.Actor) (policy wire.AppPolicy, err error) {
	if err = access.SignedIn(who); err == nil {
		err = s.DB.Read(ctx).Setting(model.AppPolicy, &policy)
	}
	return policy, err
}

// SetPolicy changes what admins allow. Ports that it no longer allows become private.
func (s *Service) SetPolicy(ctx context.Context, who model.Actor, policy wire.AppPolicy) error {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return err
	}
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		if err := tx.SetSetting(model.AppPolicy, policy); err != nil || policy.AllowPublic {
			return err
		}
		return tx.RemoveShares(wire.Anyone)
	})
}
