//go:build unix

// Package terminal keeps a space's named shells alive between connections and
// shows each one to any number of viewers. Its memory is bounded, whatever the
// shells print and however slowly the viewers read.
package terminal

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
)

// Set is the terminals of a space.
type Set struct {
	changed, typed func()

	mu     sync.Mutex
	byName map[string]*Terminal
}

// NewSet calls changed when a terminal opens or ends, and typed on each input.
func NewSet(changed, typed func()) *Set {
	return &Set{changed: changed, typed: typed, byName: map[string]*Terminal{}}
}

// Names lists the open terminals.
func (s *Set) Names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.byName))
}

// Show prints a notice in every terminal. Its programs see nothing of it.
func (s *Set) Show(notice []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.byName {
		go t.show(notice) // a stalled viewer must not hold up other terminals
	}
}

// Attach adds a viewer to the named terminal, starting a login shell if there is
// none. The caller must call the returned function, which serves the viewer.
func (s *Set) Attach(name string, cols, rows int, env process.Environment) (func(protocol.Stream), error) {
	if err := protocol.CheckTerminalName(name); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.byName[name]; t != nil {
		return t.attach(size{cols, rows}).serve, nil
	}
	if len(s.byName) >= protocol.MaxTerminals {
		return nil, fmt.Errorf("this space has reached its limit of %d terminals; close one first", protocol.MaxTerminals)
	}
	if min(cols, rows) <= 0 {
		cols, rows = 80, 24
	}
	t, err := start(env, size{cols, rows}, s.typed)
	if err != nil {
		return nil, err
	}
	s.byName[name] = t
	first := t.attach(size{cols, rows}) // before any output, so that it sees the shell's questions
	go t.run(func() { s.forget(name, t) })
	s.changed()
	return first.serve, nil
}

// Close hangs up the named terminal. One that is gone already is no error.
func (s *Set) Close(name string) {
	s.mu.Lock()
	t := s.byName[name]
	s.mu.Unlock()
	if t != nil {
		s.forget(name, t)
		t.shell.HangUp()
	}
}

func (s *Set) forget(name string, t *Terminal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == t {
		delete(s.byName, name)
		s.changed()
	}
}
