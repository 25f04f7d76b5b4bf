package nodes

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func TestViewersShareOneReadingUntilItIsOutdated(t *testing.T) {
	var readings shared[int]
	next := func(_ context.Context, last int) (int, error) { return last + 1, nil }
	for want := 1; want <= 2; want++ {
		var viewers sync.WaitGroup
		for range 50 {
			viewers.Go(func() {
				if got, err := readings.get(t.Context(), time.Hour, next); got != want || err != nil {
					t.Errorf("got reading %d and %v, want reading %d", got, err, want)
				}
			})
		}
		viewers.Wait()
		readings.outdated.Store(true)
	}
}

func TestOneWatchLastsUntilTheLastViewerLeaves(t *testing.T) {
	var v viewers
	watches := make(chan context.Context, 2)
	first, leaveFirst := context.WithCancel(t.Context())
	second, leaveSecond := context.WithCancel(t.Context())
	for _, viewer := range []context.Context{first, second} {
		v.join(viewer, func(ctx context.Context) { watches <- ctx })
	}
	watch := <-watches
	if leaveFirst(); watch.Err() != nil {
		t.Error("the watch ended with the viewer who began it")
	}
	leaveSecond()
	if <-watch.Done(); len(watches) > 0 {
		t.Error("the second viewer got a watch of their own")
	}
}

func TestPick(t *testing.T) {
	nodes := []wire.Node{{ID: "aaaaaaaa-1", Name: "twin"}, {ID: "bbbbbbbb-2", Name: "twin"}, {ID: "cccccccc-3", Name: "Solo"}}
	for rule, tc := range map[string]struct {
		ref, id string
		err     error
	}{
		"a name in any case":             {"solo", "cccccccc-3", nil},
		"the start of an ID":             {"BBBBBBBB", "bbbbbbbb-2", nil},
		"too short a start is no ID":     {"c", "", model.ErrNotFound},
		"a name of two nodes is refused": {"twin", "", model.ErrConflict},
	} {
		if got, err := pick(nodes, tc.ref); got.ID != tc.id || !errors.Is(err, tc.err) {
			t.Errorf("%s: pick(%q) = %q, %v", rule, tc.ref, got.ID, err)
		}
	}
}

func TestFate(t *testing.T) {
	for rule, tc := range map[string]struct {
		space    model.Space
		move     *nomad.Move
		reason   string
		stranded bool
	}{
		"a pin holds, although the running job predates it": {model.Space{PinnedNodeID: "n"}, &nomad.Move{}, "pinned", true},
		"a stopped space is stranded by its pin":            {model.Space{PinnedNodeID: "n"}, nil, "pinned", true},
		"a node's own host volume stays behind":             {model.Space{}, &nomad.Move{Leaves: []string{"scratch"}}, `"scratch", and what is in this node's stays`, false},
	} {
		if reason, stranded := fate(&tc.space, "n", nil, tc.move); !strings.Contains(reason, tc.reason) || stranded != tc.stranded {
			t.Errorf("%s: got %q, stranded %t", rule, reason, stranded)
		}
	}
}
