package schedules

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
)

const (
	tick = time.Second
	// longestBlip is how long a space may be out of view before its warning starts over.
	longestBlip = 15 * time.Second
	// batch bounds a transaction, for which all other writers wait.
	batch = 100
)

// loop keeps every space in memory and reads one again only when it has changed,
// so a pass on which nothing is due reads one setting and writes nothing.
type loop struct {
	*Service
	spaces  map[string]*watched // nil until the first read
	changed sync.Map            // the IDs of spaces and owners to read again
}

// watched is a space, and what has been seen of it.
type watched struct {
	sighting
	space     *model.Space
	lastSeen  time.Time // running and connected
	seenRun   int
	shownFrom time.Time // the activity that open pages know of
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	l := s.newLoop(ctx)
	for ticks := time.Tick(tick); ctx.Err() == nil; {
		// model.Now has no monotonic reading, so a machine that slept is seen to have been away.
		if err := l.pass(ctx, model.Now); err != nil && ctx.Err() == nil {
			slog.Error("applying schedules", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (s *Service) newLoop(ctx context.Context) *loop {
	l := &loop{Service: s}
	s.Hub.Watch(ctx, func(changed model.Changed) bool {
		if changed.Subject == model.SpaceChanged || changed.Subject == model.ProfileChanged || changed.Subject == model.AccessChanged {
			l.changed.Store(changed.ID, true)
		}
		return false // the next tick is soon enough
	})
	return l
}

func (l *loop) pass(ctx context.Context, clock func() time.Time) error {
	unusedAfter, err := l.unusedAfter(ctx)
	if err = errors.Join(err, l.refresh(ctx)); err != nil {
		return err
	}
	// Only a start or a stop concerns the reconciler, which ignores the Observer.
	due, now := map[model.Actor][]string{}, clock()
	for id, w := range l.spaces {
		err = errors.Join(err, l.adoptPolicy(ctx, w.space))
		switch next := decide(l.look(w, now, unusedAfter)); {
		case next.action == start || next.action == stop:
			due[model.System] = append(due[model.System], id)
		case next.schedule != w.space.Schedule:
			due[model.Observer] = append(due[model.Observer], id)
		}
		l.showActivity(w)
	}
	for actor, ids := range due {
		for some := range slices.Chunk(ids, batch) {
			err = errors.Join(err, l.apply(ctx, actor, some, clock, unusedAfter))
		}
	}
	return err
}

func (l *loop) refresh(ctx context.Context) error {
	var ids []string
	for id := range l.changed.Range {
		l.changed.Delete(id)
		ids = append(ids, id.(string))
	}
	if l.spaces == nil {
		return l.read(ctx, nil)
	}
	var failure error
	for some := range slices.Chunk(ids, batch) {
		failure = errors.Join(failure, l.read(ctx, some))
	}
	return failure
}

// read loads the spaces with these IDs or owners, or with none every space.
func (l *loop) read(ctx context.Context, ids []string) error {
	found, err := l.DB.Read(ctx).ScheduledSpaces(ids...)
	if err != nil {
		for _, id := range ids {
			l.changed.Store(id, true)
		}
		return err
	}
	if l.spaces == nil {
		l.spaces = map[string]*watched{}
	}
	for _, space := range found {
		if l.spaces[space.ID] == nil {
			l.spaces[space.ID] = &watched{}
		}
		l.spaces[space.ID].space = &space
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == space.ID })
	}
	for _, gone := range ids {
		delete(l.spaces, gone)
	}
	return nil
}

func (l *loop) look(w *watched, now time.Time, unusedAfter time.Duration) facts {
	agent := l.Agents.State(w.space.ID)
	w.see(agent.Connected, agent.Status, now)
	return facts{sighting: w.sighting, space: w.space, now: now, unusedAfter: unusedAfter}
}

func (w *watched) see(connected bool, status protocol.Status, now time.Time) {
	w.connected, w.lastActive, w.lastUsed = connected, status.LastActive, model.Latest(w.lastUsed, status.LastUsed).UTC()
	if connected && w.space.State == wire.Running {
		if now.Sub(w.lastSeen) > longestBlip || w.seenRun != w.space.Run {
			w.watchedSince = now
		}
		w.lastSeen, w.seenRun = now, w.space.Run
	}
}

// showActivity has open pages redraw a next stop that has moved by a tenth of the timeout.
func (l *loop) showActivity(w *watched) {
	if timeout := w.space.Schedule.IdleTimeout(); timeout > 0 && w.lastActive.Sub(w.shownFrom) >= timeout/10 {
		w.shownFrom = w.lastActive
		changed := w.space.Changed(model.SpaceChanged)
		changed.Observed = true
		l.Hub.Publish(changed)
	}
}

// apply decides again inside the transaction, so that a hold or a keystroke of a moment ago counts.
func (l *loop) apply(ctx context.Context, actor model.Actor, ids []string, clock func() time.Time, unusedAfter time.Duration) error {
	var warned []model.Space
	err := l.DB.Change(ctx, actor, func(tx *model.Tx) error {
		found, err := tx.ScheduledSpaces(ids...)
		if err != nil {
			return err
		}
		for _, space := range found {
			w := l.spaces[space.ID]
			w.space = new(space)
			next := decide(l.look(w, clock(), unusedAfter))
			if actor == model.Observer && (next.action == start || next.action == stop) {
				continue // it has just become due, and is the next pass's
			}
			if err := l.record(tx, &space, next); err != nil {
				return err
			}
			if next.action == warn {
				warned = append(warned, space)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, space := range warned {
		go l.warnTerminals(ctx, &space)
	}
	return nil
}

func (s *Service) record(tx *model.Tx, space *model.Space, next step) (err error) {
	space.Schedule = next.schedule
	switch next.action {
	case start:
		space.Want(model.WantRunning)
		err = errors.Join(tx.SaveSchedule(space), tx.SaveSpace(space))
	case stop:
		err = errors.Join(s.Spaces.Halt(tx, space, next.reason), tx.SaveSpace(space))
	default:
		err = tx.SaveSchedule(space)
	}
	for _, note := range next.notes {
		err = errors.Join(err, tx.Note(space, wire.Notice, note))
	}
	return err
}

func (s *Service) warnTerminals(ctx context.Context, space *model.Space) {
	ctx, cancel := context.WithTimeout(ctx, longestBlip)
	defer cancel()
	schedule := space.Schedule
	text := fmt.Sprintf("%s is idle and stops in %s, at %s. Press a key to keep it running, or use `yurt hold %[1]s`.",
		space.Name, timetable.Format(schedule.StopDue.Sub(schedule.WarnedAt)), schedule.StopDue.In(space.Zone()).Format("15:04 MST"))
	// An agent that cannot be reached has no viewers either, and the dashboard still warns.
	if stream, err := s.Agents.Open(ctx, space, protocol.Request{Kind: protocol.KindNotice, Text: text}); err == nil {
		stream.Close()
	}
}
