// Package throwaways owns spaces that last for one command: it records them, knows
// whether their client is still there, and has them deleted. Making, entering and
// erasing a space stay with package spaces and the reconciler.
package throwaways

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const (
	defaultTimeout = "24h"
	longestTimeout = 7 * 24 * time.Hour
	// A deletion that takes longer goes on without the caller.
	longestCleanUpWait = 30 * time.Second
)

// Service is the use cases of throwaway spaces.
type Service struct {
	DB     *model.DB
	Spaces *spaces.Service
	Hub    *live.Hub
	Log    *slog.Logger
}

// Begin makes a throwaway and starts its space. Unless the caller soon holds it, it is deleted again.
func (s *Service) Begin(ctx context.Context, who model.Actor, request wire.NewThrowaway) (wire.Throwaway, error) {
	if err := mayRun(who); err != nil {
		return wire.Throwaway{}, err
	}
	timeout, _ := timetable.Length(cmp.Or(request.Timeout, defaultTimeout))
	if timeout == 0 || timeout > longestTimeout {
		return wire.Throwaway{}, wire.FieldErrors{"timeout": "must be a duration such as 90s or 2h, above 0 and at most 168h"}
	}
	record := &model.Throwaway{
		ID: model.NewID(), UserID: who.UserID, KeepOnFailure: request.KeepOnFailure,
		Deadline: model.Now().Add(timeout), HeldUntil: model.Now().Add(lease),
	}
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.AddThrowaway(record) }); err != nil {
		return wire.Throwaway{}, err
	}
	// The key is stored with the space, so whatever happens next, the record leads to that space and to no other.
	_, refusal := s.Spaces.Create(ctx, who, wire.NewSpace{
		Name: "run-" + model.NewID()[:8], Template: request.Template, Preset: request.Preset, Variables: request.Variables, IdempotencyKey: record.ID,
	})
	if refusal != nil {
		return wire.Throwaway{}, errors.Join(refusal, s.end(context.WithoutCancel(ctx), who, record.ID, wire.RunAbandoned))
	}
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return mark(tx, record.ID) }); err != nil {
		return wire.Throwaway{}, err
	}
	return s.get(ctx, who, record.ID)
}

func mayRun(who model.Actor) error {
	return cmp.Or(access.Within(who, access.ScopeSpaces), access.Within(who, access.ScopeConnect))
}

// mark ties a throwaway to its new space, and says on the space what it is.
func mark(tx *model.Tx, id string) error {
	record, space, err := load(tx.Queries, id)
	if err != nil || space == nil || record.Ending != "" {
		return err
	}
	space.Description, record.HeldUntil = model.ThrowawayDescription, model.Now().Add(lease)
	if err := tx.SaveSpace(space); err != nil {
		return err
	}
	return tx.SaveThrowaway(record)
}

// load reads a throwaway and its space, which is nil if it is gone or has not been made.
func load(q model.Queries, id string) (*model.Throwaway, *model.Space, error) {
	record, err := q.Throwaway(id)
	if err != nil {
		return nil, nil, err
	}
	space, err := q.SpaceMadeFor(record)
	if errors.Is(err, model.ErrNotFound) {
		return record, nil, nil
	}
	if err == nil && record.SpaceID == "" {
		record.SpaceID = space.ID
		for _, volume := range space.OwnVolumes() {
			record.VolumeIDs = append(record.VolumeIDs, volume.ID)
		}
	}
	return record, space, err
}

// find returns one of who's own throwaways.
func find(q model.Queries, who model.Actor, id string) (*model.Throwaway, error) {
	if err := mayRun(who); err != nil {
		return nil, err
	}
	record, err := q.Throwaway(id)
	if err == nil && record.UserID != who.UserID {
		return nil, model.NotFound("throwaway", id)
	}
	return record, err
}

func (s *Service) get(ctx context.Context, who model.Actor, id string) (wire.Throwaway, error) {
	record, err := find(s.DB.Read(ctx), who, id)
	if err != nil {
		return wire.Throwaway{}, err
	}
	view := wire.Throwaway{ID: record.ID, Deadline: record.Deadline, Ending: record.Ending, Kept: record.Kept}
	space, err := s.Spaces.Get(ctx, who, record.SpaceID)
	if errors.Is(err, model.ErrNotFound) {
		return view, nil
	}
	view.Space = &space
	return view, err
}

// End ends a throwaway, unless it has ended already, and says what became of it.
// With wait, it first gives the deletion some time, so that the quota is free for the next run.
func (s *Service) End(ctx context.Context, who model.Actor, id string, ending wire.Ending, wait bool) (wire.Throwaway, error) {
	if _, err := find(s.DB.Read(ctx), who, id); err != nil {
		return wire.Throwaway{}, err
	}
	if err := s.end(ctx, who, id, ending); err != nil {
		return wire.Throwaway{}, err
	}
	view, err := s.get(ctx, who, id)
	if err != nil || !wait || view.Kept || view.Space == nil {
		return view, err
	}
	waiting, cancel := context.WithTimeout(ctx, longestCleanUpWait)
	defer cancel()
	for _, gone := range s.Spaces.Follow(waiting, who, view.Space.ID) {
		if gone != nil {
			break
		}
	}
	return s.get(ctx, who, id)
}
