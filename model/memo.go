package model

import (
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Another process, such as `yurt admin`, announces nothing here. Its changes show after this long at most.
const memoLifetime = time.Second

// Memo remembers what a frequent read returned until a change could have altered it.
// Callers share what it returns, and must not change that.
type Memo[K comparable, V any] struct {
	entries    *lru.Cache[K, memoEntry[V]]
	generation atomic.Uint64
}

type memoEntry[V any] struct {
	value      V
	generation uint64
	expires    time.Time
}

// NewMemo returns a memo of at most size results, which any change to one of the subjects empties.
func NewMemo[K comparable, V any](db *DB, size int, subjects ...Subject) *Memo[K, V] {
	entries, _ := lru.New[K, memoEntry[V]](size) // fails only for a size below 1
	m := &Memo[K, V]{entries: entries}
	// It goes first, so that no other listener prompts a read of what is outdated.
	db.listeners = slices.Insert(db.listeners, 0, func(changed Changed) {
		if slices.Contains(subjects, changed.Subject) {
			m.generation.Add(1)
		}
	})
	return m
}

// Get returns what read would. Errors are not remembered.
func (m *Memo[K, V]) Get(key K, read func() (V, error)) (V, error) {
	// Taken before the read, so that a change during it outdates its result.
	generation, now := m.generation.Load(), time.Now()
	if entry, found := m.entries.Get(key); found && entry.generation == generation && now.Before(entry.expires) {
		return entry.value, nil
	}
	value, err := read()
	if err == nil {
		m.entries.Add(key, memoEntry[V]{value, generation, now.Add(memoLifetime)})
	}
	return value, err
}
