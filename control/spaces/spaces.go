// Package spaces owns what people ask of spaces: to see, change, share and enter them. A change
// only validates and records what is wanted; the reconciler then makes Nomad agree.
package spaces

import (
	"context"
	"errors"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Service is the use cases of spaces. Wherever one takes a ref, that is a space's
// ID, the name of one of the caller's spaces, or NAME@OWNER.
type Service struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Renderer *render.Renderer
	Agents   *agents.Registry
	Hub      *live.Hub
	Memos    Memos
}

// Find is the only way to obtain a space on someone's behalf.
func Find(q model.Queries, who model.Actor, action access.Action, ref string) (*model.Space, error) {
	return find(who, action, ref, func(ref string) (*model.Space, error) { return lookUp(q, who, ref) })
}

func find(who model.Actor, action access.Action, ref string, read func(ref string) (*model.Space, error)) (*model.Space, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	ref = names.Fold(ref)
	space, err := read(ref)
	if errors.Is(err, model.ErrNotFound) {
		return nil, model.NotFound("space", ref)
	}
	if err != nil {
		return nil, err
	}
	if err := access.Space(who, space, action, ref); err != nil {
		return nil, err
	}
	return space, nil
}

func lookUp(q model.Queries, who model.Actor, ref string) (*model.Space, error) {
	if name, owner, qualified := strings.Cut(ref, "@"); qualified {
		return q.SpaceNamed(owner, name)
	}
	if len(ref) == model.IDLength {
		if space, err := q.Space(ref); !errors.Is(err, model.ErrNotFound) {
			return space, err
		}
	}
	return q.SpaceNamed(who.Name, ref)
}

// Get describes one space.
func (s *Service) Get(ctx context.Context, who model.Actor, ref string) (wire.Space, error) {
	space, err := find(who, access.See, ref, func(ref string) (*model.Space, error) {
		return s.Memos.spaces.Get(ctx, spaceKey{who.Name, ref}, func() (*model.Space, error) { return lookUp(s.DB.Read(ctx), who, ref) })
	})
	if err != nil {
		return wire.Space{}, err
	}
	return s.view(who, space), nil
}

// Events returns a space's timeline, newest first.
func (s *Service) Events(ctx context.Context, who model.Actor, ref string) ([]wire.Event, error) {
	space, err := Find(s.DB.Read(ctx), who, access.See, ref)
	if err != nil {
		return nil, err
	}
	events, err := s.DB.Read(ctx).Events(space.ID, model.TimelineLength)
	views := make([]wire.Event, len(events))
	for i, event := range events {
		views[i] = wire.Event{ID: event.ID, Time: event.CreatedAt, Actor: event.Actor, Kind: event.Kind, Message: event.Message}
	}
	return views, err
}

func (s *Service) view(who model.Actor, space *model.Space) wire.Space {
	may := func(action access.Action) bool { return access.Space(who, space, action, "") == nil }
	view := wire.Space{
		ID: space.ID, Name: space.Name, Owner: space.OwnerName(), Template: space.Template.Name, Version: space.Version,
		Outdated: space.Outdated(), CanRollBack: space.CanRollBack(), Description: space.Description, Protected: space.Protected,
		State: space.State, Reason: space.Reason, Variables: space.Variables, Node: space.Node, NodePool: space.NodePool, PinnedNode: space.PinnedNode,
		Job:       wire.Job{ID: s.Nomad.JobID(space.ID), Namespace: space.Namespace},
		Volumes:   make([]wire.SpaceVolume, len(space.Volumes)),
		CreatedAt: space.CreatedAt, UpdatedAt: space.UpdatedAt, Schedule: scheduleOf(space), Timing: s.timing(space),
		May: wire.SpaceRights{Manage: may(access.Manage), Dispose: may(access.Dispose), Enter: may(access.Enter), Invite: may(access.Invite)},
	}
	for i, volume := range space.Volumes {
		view.Volumes[i] = wire.SpaceVolume{Name: volume.Name, ID: volume.NomadID, Type: volume.Type, Volume: volume.ID, Scope: volume.Scope}
		if volume.Type == nomad.CSIVolume {
			view.Volumes[i].ID = volume.Source
		}
	}
	return view
}
