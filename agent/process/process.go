//go:build unix

// Package process starts, reaps and ends the processes of a space, and decides
// their environment. It knows nothing of connections. It collects every child of
// the program, orphans included, so nothing else there may use os/exec.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// CannotStart is the exit code of a command that could not be started, as in a shell.
const CannotStart = 127

// hangUpGrace is how long a process may take to tidy up before it is killed.
const hangUpGrace = time.Second

// Command says what to run.
type Command struct {
	Path string
	Args []string // starting with the name that the program sees for itself
	Env  []string
	Dir  string
}

// Process is a started command. It leads a session and process group of its own.
type Process struct {
	pid    int
	done   chan struct{}
	status syscall.WaitStatus
}

var (
	childrenMu sync.Mutex
	children   = map[int]*Process{}
)

var startReaper = sync.OnceFunc(func() {
	adoptOrphans()
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	go func() {
		for range exits {
			for reapOne() {
			}
		}
	}()
})

func reapOne() bool {
	childrenMu.Lock()
	defer childrenMu.Unlock()
	var status syscall.WaitStatus
	pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
	if p := children[pid]; p != nil {
		delete(children, pid)
		p.status = status
		close(p.done)
	}
	return pid > 0
}

// Start runs c with the given files as its descriptors 0, 1, 2 and so on.
func (c Command) Start(files ...*os.File) (*Process, error) { return c.start(false, files...) }

func (c Command) start(onTerminal bool, files ...*os.File) (*Process, error) {
	startReaper()
	attr := &syscall.ProcAttr{Dir: c.Dir, Env: c.Env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: onTerminal}}
	for _, file := range files {
		attr.Files = append(attr.Files, file.Fd())
	}
	defer runtime.KeepAlive(files)
	childrenMu.Lock() // so that a quick exit is not taken for an orphan's
	defer childrenMu.Unlock()
	pid, err := syscall.ForkExec(c.Path, c.Args, attr)
	if errors.Is(err, syscall.ENOENT) {
		return nil, fmt.Errorf("cannot run %s: it, or the interpreter or loader that it names, does not exist", c.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", c.Path, err)
	}
	children[pid] = &Process{pid: pid, done: make(chan struct{})}
	return children[pid], nil
}

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the exit code, or 128 plus the signal that killed the process.
func (p *Process) Wait() int {
	if sig, killed := p.KilledBy(); killed {
		return 128 + int(sig)
	}
	return p.status.ExitStatus()
}

// KilledBy waits for the process, and tells whether a signal ended it.
func (p *Process) KilledBy() (sig syscall.Signal, killed bool) {
	<-p.done
	return p.status.Signal(), p.status.Signaled()
}

// Signal signals the process alone.
func (p *Process) Signal(sig syscall.Signal) {
	childrenMu.Lock() // a reaped process's ID may be another's
	defer childrenMu.Unlock()
	if children[p.pid] == p {
		_ = syscall.Kill(p.pid, sig)
	}
}

// SignalGroup signals the process and those that it started, and tells whether any was left.
func (p *Process) SignalGroup(sig syscall.Signal) bool { return syscall.Kill(-p.pid, sig) == nil }

// HangUp ends the process group as a dropped line would. It kills the leader if
// that outstays the grace, but spares children that ignore the signal, as under nohup.
func (p *Process) HangUp() {
	p.SignalGroup(syscall.SIGHUP)
	p.SignalGroup(syscall.SIGCONT)
	time.AfterFunc(hangUpGrace, func() { p.Signal(syscall.SIGKILL) })
}

// HangUpOn hangs the process up if gone is closed before it exits.
func (p *Process) HangUpOn(gone <-chan struct{}) {
	select {
	case <-gone:
		p.HangUp()
	case <-p.done:
	}
}

// Terminate ends the whole process group, by force after the grace.
func (p *Process) Terminate() {
	p.SignalGroup(syscall.SIGTERM)
	if !pollUntil(func() bool { return !p.SignalGroup(0) }) {
		p.SignalGroup(syscall.SIGKILL)
	}
}

// HangUpOthers hangs up everything that the program has started, except the tree of spared.
func HangUpOthers(spared *Process) {
	signalDescendants(spared, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT)
}

// EndAll leaves no descendant of the program running.
func EndAll() {
	HangUpOthers(nil)
	if !pollUntil(func() bool { return signalDescendants(nil) == 0 }) {
		pollUntil(func() bool { return signalDescendants(nil, syscall.SIGKILL) == 0 })
	}
}

func signalDescendants(spared *Process, signals ...syscall.Signal) int {
	skip := 0
	if spared != nil {
		skip = spared.pid
	}
	pids := descendants(skip)
	for _, pid := range pids {
		for _, sig := range signals {
			_ = syscall.Kill(pid, sig) // it may have exited since
		}
	}
	return len(pids)
}

// Descendants lists the processes below this program.
func Descendants() []int { return descendants(0) }

func descendants(skip int) []int {
	childrenOf := childLister()
	tree := []int{os.Getpid()}
	for i := 0; i < len(tree); i++ {
		for _, child := range childrenOf(tree[i]) {
			if child != skip {
				tree = append(tree, child)
			}
		}
	}
	return tree[1:]
}

// pollUntil waits up to hangUpGrace for what no signal announces.
func pollUntil(done func() bool) bool {
	for deadline := time.Now().Add(hangUpGrace); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// longestSettling is how long a process that keeps computing may hold up Settle.
const longestSettling = 250 * time.Millisecond

// Settle waits until a new process first rests, so that one which only prints an error
// and exits is not taken for running. It reports whether the process is still there.
func (p *Process) Settle() (alive bool) {
	for deadline := time.Now().Add(longestSettling); time.Now().Before(deadline); {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
		if err == nil && bytes.Contains(stat, []byte(") S ")) {
			return true
		}
		select {
		case <-p.done:
			return false
		case <-time.After(time.Millisecond):
		}
	}
	return true
}
