package model

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// On SQLite another process, such as `yurt admin`, announces nothing. Its changes show after this long at most.
const memoLifetime = time.Second

// Memo remembers what a frequent read returned until a change could have altered it.
// Callers share what it returns, and must not change that.
type Memo[K comparable, V any] struct {
	db         *DB
	entries    *lru.Cache[K, memoEntry[V]]
	generation atomic.Uint64
}

type memoEntry[V any] struct {
	value      V
	generation uint64
	snapshot   string
	expires    time.Time
}

// NewMemo returns a memo of at most size results, which any change to one of the subjects empties.
func NewMemo[K comparable, V any](db *DB, size int, subjects ...Subject) *Memo[K, V] {
	entries, _ := lru.New[K, memoEntry[V]](size) // fails only for a size below 1
	m := &Memo[K, V]{db: db, entries: entries}
	db.forgetOnChange(func(changed Changed) {
		if slices.Contains(subjects, changed.Subject) {
			m.generation.Add(1) // outdates the reads under way too
			m.entries.Purge()
		}
	})
	return m
}

// forgetOnChange puts a listener before all others, so that none of them prompts a read of what is outdated.
func (db *DB) forgetOnChange(forget func(Changed)) {
	db.listeners = slices.Insert(db.listeners, 0, forget)
}

// Get returns what read would. Errors are not remembered.
func (m *Memo[K, V]) Get(ctx context.Context, key K, read func() (V, error)) (value V, err error) {
	// Taken before the read, so that a change during it outdates its result.
	generation, now := m.generation.Load(), time.Now()
	// Another server's notification may arrive later than the request that depends on its change.
	snapshot, err := m.db.snapshot(ctx)
	if err != nil {
		return value, err
	}
	if entry, found := m.entries.Get(key); found && entry.generation == generation && entry.snapshot == snapshot && now.Before(entry.expires) {
		return entry.value, nil
	}
	if value, err = read(); err == nil {
		m.entries.Add(key, memoEntry[V]{value, generation, snapshot, now.Add(memoLifetime)})
	}
	return value, err
}
