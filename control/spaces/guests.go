package spaces

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

const (
	mostGuests = 100
	// A visit is many connections, and takes one line of the timeline in this time.
	visitLength = 15 * time.Minute
)

// Guests lists the users and groups with whom a space is shared.
func (s *Service) Guests(ctx context.Context, who model.Actor, ref string) ([]wire.Guest, error) {
	space, err := Find(s.DB.Read(ctx), who, access.See, ref)
	if err != nil {
		return nil, err
	}
	views := make([]wire.Guest, len(space.Guests))
	for i, guest := range space.Guests {
		views[i] = guestView(guest)
	}
	slices.SortFunc(views, func(a, b wire.Guest) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
	return views, nil
}

func guestView(guest model.Guest) wire.Guest {
	if guest.UserID == nil {
		return wire.Guest{Kind: wire.GroupGuest, Name: *guest.GroupName, Level: guest.Level}
	}
	return wire.Guest{Kind: wire.UserGuest, Name: guest.User.Username, Level: guest.Level}
}

// Share lets a user or a group into a space, or changes how far.
func (s *Service) Share(ctx context.Context, who model.Actor, ref string, guest wire.Guest) error {
	if guest.Level != wire.ToUse && guest.Level != wire.ToManage {
		return wire.FieldErrors{"level": "must be use or manage"}
	}
	// Guests may be given both rights, so a token needs both to share.
	if err := access.Within(who, access.ScopeSpaces); err != nil {
		return err
	}
	return s.setGuest(ctx, who, access.Invite, ref, guest)
}

// Unshare ends what Share began. Those who lose access are cut off at once.
func (s *Service) Unshare(ctx context.Context, who model.Actor, ref string, kind wire.GuestKind, name string) error {
	return s.setGuest(ctx, who, access.Dispose, ref, wire.Guest{Kind: kind, Name: name})
}

func (s *Service) setGuest(ctx context.Context, who model.Actor, action access.Action, ref string, wanted wire.Guest) error {
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		space, err := Find(tx.Queries, who, action, ref)
		if err != nil {
			return err
		}
		guest, err := guestOf(tx.Queries, space, wanted)
		if err != nil {
			return err
		}
		wanted = guestView(guest)
		known := slices.ContainsFunc(space.Guests, func(old model.Guest) bool {
			view := guestView(old)
			return view.Kind == wanted.Kind && view.Name == wanted.Name
		})
		note := fmt.Sprintf("Shared with %s %s, to %s", wanted.Kind, wanted.Name, wanted.Level)
		switch {
		case wanted.Level == "" && !known:
			return model.Errorf(model.ErrNotFound, "space %q is not shared with %s %q", space.Name, wanted.Kind, wanted.Name)
		case wanted.Level == "":
			note = fmt.Sprintf("No longer shared with %s %s", wanted.Kind, wanted.Name)
		case !known && len(space.Guests) >= mostGuests:
			return model.Errorf(model.ErrConflict, "space %q has %d guests already; share it with a group instead", space.Name, mostGuests)
		}
		// Saving the space makes a transfer that is under way read its guests again.
		return cmp.Or(tx.SaveSpace(space), tx.SetGuest(guest), tx.Note(space, wire.Requested, note))
	})
}

func guestOf(q model.Queries, space *model.Space, wanted wire.Guest) (guest model.Guest, err error) {
	guest = model.Guest{SpaceID: space.ID, HostID: space.Changed(model.SpaceChanged).OwnerID, Level: wanted.Level}
	switch wanted.Kind {
	case wire.UserGuest:
		if guest.User, err = q.UserNamed(wanted.Name); err != nil {
			return guest, err
		}
		if guest.UserID = &guest.User.ID; space.OwnedBy(guest.User.ID) {
			return guest, wire.FieldErrors{"name": "is the space's owner"}
		}
		return guest, nil
	case wire.GroupGuest:
		group, err := q.GroupNamed(wanted.Name)
		if err == nil {
			guest.GroupName = &group.Name
		}
		return guest, err
	}
	return guest, wire.FieldErrors{"kind": "must be user or group"}
}

// NoteEntry tells the owner, in the timeline, that someone else is entering their space.
func NoteEntry(ctx context.Context, db *model.DB, who model.Actor, space *model.Space) error {
	if space.OwnedBy(who.UserID) {
		return nil
	}
	note := "Entered without an invitation"
	if slices.ContainsFunc(space.Guests, func(guest model.Guest) bool { return guest.Includes(who) }) {
		note = "Entered as a guest"
	}
	since := model.Now().Add(-visitLength)
	if noted, err := db.Read(ctx).NotedSince(space, who, note, since); err != nil || noted {
		return err
	}
	return db.Change(ctx, who, func(tx *model.Tx) error {
		if noted, err := tx.NotedSince(space, who, note, since); err != nil || noted {
			return err
		}
		return tx.Note(space, wire.Requested, note)
	})
}

// whileAllowed returns a context that also ends once a space is no longer shared with who far enough for an action.
func (s *Service) whileAllowed(ctx context.Context, who model.Actor, space *model.Space, action access.Action) context.Context {
	if space.OwnedBy(who.UserID) {
		return ctx
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for range s.Hub.Each(ctx, live.About(model.GuestsChanged.Subject, model.GuestsChanged.ID)) {
			if _, err := Find(s.DB.Read(ctx), who, action, space.ID); err != nil {
				return
			}
		}
	}()
	return ctx
}
