package throwaways

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

const (
	retryInterval = 2 * time.Second
	// A throwaway without a space waits this long for one: the request that makes it may still be under way.
	longestCreate = time.Hour
)

// Run ends the throwaways whose time is up or whose client is gone, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	changed := s.Hub.Watch(ctx, live.AboutAny(model.ThrowawayChanged))
	// While no server ran, no client could hold on.
	lenientUntil := model.Now().Add(reconnectGrace)
	for {
		next, err := s.sweep(ctx, lenientUntil)
		if err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot clean up throwaway spaces; trying on", "error", err)
			next = retryInterval
		}
		select {
		case <-changed:
		case <-time.After(next):
		case <-ctx.Done():
			return
		}
	}
}

// sweep ends what is due, and says how long it is until more can be.
func (s *Service) sweep(ctx context.Context, lenientUntil time.Time) (next time.Duration, err error) {
	open, err := s.DB.Read(ctx).OpenThrowaways()
	next = lease
	for _, record := range open {
		heldFor := max(time.Until(record.HeldUntil), time.Until(lenientUntil))
		if left := min(heldFor, time.Until(record.Deadline)); left > 0 {
			next = min(next, left)
			continue
		}
		err = errors.Join(err, s.DB.Change(ctx, model.System, func(tx *model.Tx) error { return expire(tx, record.ID) }))
	}
	return next, err
}

// expire looks again within the transaction, since the client may just have come back.
func expire(tx *model.Tx, id string) error {
	record, space, err := load(tx.Queries, id)
	switch {
	case err != nil:
		return err
	case time.Until(record.HeldUntil) > 0 && time.Until(record.Deadline) > 0:
		return nil
	case record.SpaceID == "" && time.Since(record.HeldUntil) < longestCreate:
		return nil
	}
	return conclude(tx, record, space, wire.RunAbandoned)
}

func (s *Service) end(ctx context.Context, who model.Actor, id string, ending wire.Ending) error {
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		record, space, err := load(tx.Queries, id)
		if err != nil {
			return err
		}
		return conclude(tx, record, space, ending)
	})
}

// conclude records the ending together with what follows from it for the space. The first ending stands.
func conclude(tx *model.Tx, record *model.Throwaway, space *model.Space, ending wire.Ending) error {
	if record.Ending != "" {
		return nil
	}
	// A client cannot tell the timeout from any other cut connection.
	if ending != wire.RunSucceeded && time.Until(record.Deadline) <= 0 && record.HeldUntil.After(record.Deadline) {
		ending = wire.RunTimedOut
	}
	record.Ending = ending
	if space != nil && space.Wanted != model.WantDeleted {
		if err := dispose(tx, record, space); err != nil {
			return err
		}
	}
	return tx.SaveThrowaway(record)
}

var causes = map[wire.Ending]string{
	wire.RunSucceeded: "its command ended",
	wire.RunFailed:    "its run failed",
	wire.RunTimedOut:  "its time ran out",
	wire.RunAbandoned: "its client went away",
}

// dispose asks for the space to be deleted, or makes it an ordinary one.
func dispose(tx *model.Tx, record *model.Throwaway, space *model.Space) error {
	failed := record.Ending == wire.RunFailed || record.Ending == wire.RunTimedOut
	record.Kept = failed && record.KeepOnFailure || space.Protected || !space.OwnedBy(record.UserID)
	note := "Deletion requested: " + causes[record.Ending]
	if record.Kept {
		if note = "Kept after " + causes[record.Ending]; space.Description == model.ThrowawayDescription {
			space.Description = note
		}
	} else if err := tx.Doom(space, func(volume model.Volume) bool { return slices.Contains(record.VolumeIDs, volume.ID) }); err != nil {
		return err
	}
	if err := tx.SaveSpace(space); err != nil {
		return err
	}
	return tx.Note(space, wire.Requested, note)
}
