package main

import (
	"context"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

const rewatchPause = time.Second

// watchList connects again whenever a connection that once worked is lost, until the server refuses.
func (s *session) watchList(ctx context.Context, query wire.SpaceQuery, show func(wire.ListEvent) error) error {
	for worked := false; ; time.Sleep(rewatchPause) {
		var connected bool
		var unshown error
		err := s.api.WatchSpaces(ctx, query, func(event wire.ListEvent) error {
			worked, connected, unshown = true, true, show(event)
			return unshown
		})
		if !worked || unshown != nil || refused(err) {
			return err
		}
		if connected {
			s.Notef("Lost the connection to Yurt; connecting again")
		}
	}
}

// listPrinter prints a snapshot as a table, and a change as a line if it would read differently.
func (s *session) listPrinter() func(wire.ListEvent) error {
	shown := map[string]string{}
	return func(event wire.ListEvent) error {
		if event.Type == wire.ListSnapshot {
			clear(shown)
			showSpaces(s.Console, event.Spaces)
		}
		for _, space := range event.Spaces {
			reason, _, _ := strings.Cut(space.Reason, "\n")
			news := string(space.State) + "  " + reason
			if event.Type == wire.ListRemoved {
				news = "left the list"
			}
			line := space.FullName() + "  " + news
			if event.Type != wire.ListSnapshot && line != shown[space.ID] {
				s.Printf("%s  %s", time.Now().Format(time.TimeOnly), line)
			}
			shown[space.ID] = line
		}
		return nil
	}
}
