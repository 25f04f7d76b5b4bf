package spaces

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const (
	followedPage = 1000
	// followPause lets a burst of changes become one read.
	followPause = 100 * time.Millisecond
)

// FollowList yields every space that a query selects, then how that list changes, until
// ctx ends or it cannot be read. A space that who may no longer see is removed like any other.
func (s *Service) FollowList(ctx context.Context, who model.Actor, query wire.SpaceQuery) (iter.Seq[wire.ListEvent], error) {
	changed := s.Watch(ctx, who)
	known, err := s.wholeList(ctx, who, query)
	return func(yield func(wire.ListEvent) bool) {
		for news := []wire.ListEvent{{Type: wire.ListSnapshot, Spaces: wire.List(known)}}; ; {
			for _, event := range news {
				if !yield(event) {
					return
				}
			}
			time.Sleep(followPause)
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
			latest, err := s.wholeList(ctx, who, query)
			if err != nil {
				return
			}
			news, known = differences(known, latest), latest
		}
	}, err
}

func (s *Service) wholeList(ctx context.Context, who model.Actor, query wire.SpaceQuery) (spaces []wire.Space, _ error) {
	for query.Limit, query.Cursor = followedPage, ""; ; {
		page, err := s.List(ctx, who, query)
		spaces = append(spaces, page.Items...)
		if query.Cursor = page.Next; err != nil || page.Next == "" {
			return spaces, err
		}
	}
}

func differences(before, after []wire.Space) []wire.ListEvent {
	left := make(map[string]wire.Space, len(before))
	for _, space := range before {
		left[space.ID] = space
	}
	changed, removed := wire.ListEvent{Type: wire.ListChanged}, wire.ListEvent{Type: wire.ListRemoved}
	for _, space := range after {
		if !reflect.DeepEqual(left[space.ID], space) {
			changed.Spaces = append(changed.Spaces, space)
		}
		delete(left, space.ID)
	}
	for _, space := range before {
		if _, gone := left[space.ID]; gone {
			removed.Spaces = append(removed.Spaces, space)
		}
	}
	return slices.DeleteFunc([]wire.ListEvent{removed, changed}, func(event wire.ListEvent) bool { return len(event.Spaces) == 0 })
}
