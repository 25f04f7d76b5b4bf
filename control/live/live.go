// Package live tells those who wait that something changed. A signal carries no
// data: the waiter reads again, with its own rights, so nothing leaks or goes stale.
package live

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/yurt-spaces/yurt/model"
)

// Hub passes changes on to watchers. Its zero value is ready to use.
type Hub struct {
	watchers  sync.Map // chan struct{} to func(model.Changed) bool
	listeners []func(model.Changed)

	// Every space reports its usage all the time, and few are looked at.
	mu      sync.Mutex
	ofUsage map[string][]chan struct{} // by space
}

// Listen adds a function that is given every change but those of usage, and must not block. Call it before the first one.
func (h *Hub) Listen(listener func(model.Changed)) { h.listeners = append(h.listeners, listener) }

// Publish signals every watcher that the change concerns. It never blocks.
func (h *Hub) Publish(changed model.Changed) {
	if changed.Subject == model.UsageChanged {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, signal := range h.ofUsage[changed.ID] {
			raise(signal)
		}
		return
	}
	for _, listener := range h.listeners {
		listener(changed)
	}
	for signal, concerns := range h.watchers.Range {
		if concerns.(func(model.Changed) bool)(changed) {
			raise(signal.(chan struct{}))
		}
	}
}

// SignalAll has every watcher read again, after changes may have gone unannounced.
func (h *Hub) SignalAll() {
	for signal := range h.watchers.Range {
		raise(signal.(chan struct{}))
	}
}

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default: // one is pending, and stands for this change too
	}
}

// Watch returns a channel that is signalled after each change that concerns the
// caller, until ctx ends. Watch first and read second, and no change is missed.
func (h *Hub) Watch(ctx context.Context, concerns func(model.Changed) bool) <-chan struct{} {
	return h.watch(ctx, concerns)
}

// WatchWithUsage is Watch that is also signalled by one space's model.UsageChanged, which no other watcher is.
func (h *Hub) WatchWithUsage(ctx context.Context, spaceID string, concerns func(model.Changed) bool) <-chan struct{} {
	signal := h.watch(ctx, concerns)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ofUsage == nil {
		h.ofUsage = map[string][]chan struct{}{}
	}
	h.ofUsage[spaceID] = append(h.ofUsage[spaceID], signal)
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ofUsage[spaceID] = slices.DeleteFunc(h.ofUsage[spaceID], func(other chan struct{}) bool { return other == signal })
		if len(h.ofUsage[spaceID]) == 0 {
			delete(h.ofUsage, spaceID)
		}
	})
	return signal
}

func (h *Hub) watch(ctx context.Context, concerns func(model.Changed) bool) chan struct{} {
	signal := make(chan struct{}, 1)
	h.watchers.Store(signal, concerns)
	context.AfterFunc(ctx, func() { h.watchers.Delete(signal) })
	return signal
}

// Each runs a loop's body at once, then again after each change that concerns the caller, until ctx ends.
func (h *Hub) Each(ctx context.Context, concerns func(model.Changed) bool) func(yield func() bool) {
	return func(yield func() bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		changed := h.Watch(ctx, concerns)
		for yield() {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

// Follow yields what read returns now, and again after each change that concerns
// the caller, until ctx ends or read fails.
func Follow[T any](ctx context.Context, h *Hub, concerns func(model.Changed) bool, read func() (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for range h.Each(ctx, concerns) {
			if value, err := read(); ctx.Err() != nil || !yield(value, err) || err != nil {
				return
			}
		}
	}
}

// About selects the changes of one record.
func About(subject model.Subject, id string) func(model.Changed) bool {
	return func(changed model.Changed) bool { return changed.Subject == subject && changed.ID == id }
}

// AboutAny selects every change of some subjects.
func AboutAny(subjects ...model.Subject) func(model.Changed) bool {
	return func(changed model.Changed) bool { return slices.Contains(subjects, changed.Subject) }
}
