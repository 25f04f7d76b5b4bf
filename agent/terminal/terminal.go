//go:build unix

package terminal

import (
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/agent/process"
)

const (
	// queueLimit is the output that may wait for one viewer.
	queueLimit = 64 << 10
	// stallLimit is how long viewers that take nothing may hold up the shell.
	stallLimit = 2 * time.Second
	// redrawPause lets a program see a size before it changes back.
	redrawPause = 100 * time.Millisecond
)

type size struct{ cols, rows int }

// Terminal is one shell and its viewers. The shell runs at the pace of the
// quickest viewer; one that falls behind skips ahead to a replay.
type Terminal struct {
	pty   *process.PTY
	shell *process.Process
	typed func()

	mu      sync.Mutex
	changed *sync.Cond // of the fields below, or of a viewer's
	screen  screen
	size    size
	viewers map[*viewer]bool
	ended   bool
	smudged bool // a notice lies over a full-screen program
}

func start(env process.Environment, window size, typed func()) (*Terminal, error) {
	// The viewer is xterm.js or the like, whatever terminal Nomad was started from.
	command, err := env.With(process.Environment{"TERM": "xterm-256color", "COLORTERM": "truecolor"}).LoginShell()
	if err != nil {
		return nil, err
	}
	t := &Terminal{typed: typed, size: window, viewers: map[*viewer]bool{}}
	t.changed = sync.NewCond(&t.mu)
	if t.pty, err = process.OpenPTY(window.cols, window.rows); err != nil {
		return nil, err
	}
	if t.shell, err = command.StartOn(t.pty); err != nil {
		t.pty.Close()
		return nil, err
	}
	return t, nil
}

// run passes output on until the shell exits. It calls forget before it tells
// the viewers, so that one who reopens the name gets a new shell.
func (t *Terminal) run(forget func()) {
	t.shell.CopyOutput(output{t}, t.pty.File)
	<-t.shell.Done()
	t.pty.Close()
	forget()
	t.update(func() { t.ended = true })
}

func (t *Terminal) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.changed.Broadcast()
}

// output takes what the shell prints.
type output struct{ *Terminal }

func (t output) Write(p []byte) (int, error) {
	t.update(func() {
		t.awaitRoom()
		t.screen.record(p)
		for v := range t.viewers {
			if len(v.queue) >= queueLimit+v.replaying {
				v.queue, v.replaying, v.behind = nil, 0, true
			}
			if !v.behind {
				v.queue = append(v.queue, p...)
			}
		}
	})
	return len(p), nil
}

func (t *Terminal) show(notice []byte) {
	t.update(func() { t.smudged = t.screen.onAlternate })
	_, _ = output{t}.Write(notice) // it cannot fail
}

func (t *Terminal) awaitRoom() {
	if t.hasRoom() {
		return
	}
	stalled := false
	defer time.AfterFunc(stallLimit, func() { t.update(func() { stalled = true }) }).Stop()
	for !t.hasRoom() && !stalled {
		t.changed.Wait()
	}
}

// hasRoom is true if some viewer can take more, or none is keeping up.
func (t *Terminal) hasRoom() bool {
	anyFull := false
	for v := range t.viewers {
		if v.behind {
			continue
		}
		if len(v.queue) < queueLimit+v.replaying {
			return true
		}
		anyFull = true
	}
	return !anyFull
}

func (t *Terminal) attach(window size) *viewer {
	v := &viewer{Terminal: t, window: window}
	t.update(func() {
		t.viewers[v] = true
		t.resize(window)
		v.catchUp()
	})
	return v
}

func (t *Terminal) resize(window size) {
	if window != t.size && min(window.cols, window.rows) > 0 {
		t.size = window
		t.pty.Resize(window.cols, window.rows)
	}
}

// askToRedraw makes a full-screen program paint everything again. Many ignore
// SIGWINCH unless the size has really changed.
func (t *Terminal) askToRedraw() {
	t.pty.Resize(t.size.cols, t.size.rows+1)
	time.AfterFunc(redrawPause, func() { t.update(func() { t.pty.Resize(t.size.cols, t.size.rows) }) })
}
