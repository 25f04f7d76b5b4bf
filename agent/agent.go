//go:build unix

// Package agent is the program inside a space. It dials the server, runs what it
// is configured to, and serves the streams that the server opens. It trusts the
// server and authorizes nobody. Shells and apps outlive its connections.
package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/agent/setup"
	"github.com/yurt-spaces/yurt/agent/terminal"
)

type agent struct {
	// ownsNamespace is true in a container, where every visible process is the space's.
	ownsNamespace bool
	taskEnv       process.Environment
	tempDir       string

	log       *setup.Log
	apps      *setup.Apps
	terminals *terminal.Set

	link       atomic.Pointer[protocol.Link]
	lastUsed   atomic.Int64 // Unix seconds
	lastBusy   atomic.Int64
	awaited    atomic.Int32  // commands whose caller waits for them
	sshScreens sync.Map      // of io.Writer
	dirty      chan struct{} // the status has changed
	configured chan struct{} // the configuration has changed
	owned      chan struct{} // closed once the configuration names an owner

	mu         sync.Mutex
	config     protocol.Config
	env        process.Environment
	phase      protocol.Phase
	prepared   bool
	hadOwner   bool // under this agent or an earlier one in its task
	problems   struct{ prepare, dotfiles, startup, shutdown string }
	ports      []int
	usage      protocol.Usage
	sshClients int
}

func newAgent(ownsNamespace bool) *agent {
	a := &agent{
		ownsNamespace: ownsNamespace,
		taskEnv:       process.TaskEnvironment(),
		log:           setup.NewLog(os.Stdout),
		dirty:         make(chan struct{}, 1),
		configured:    make(chan struct{}, 1),
		owned:         make(chan struct{}),
	}
	a.apps = setup.NewApps(a.changed, a.holds)
	a.terminals = terminal.NewSet(a.changed, a.touch)
	a.hadOwner = ownerIsMarked()
	a.busy()
	a.env = a.taskEnv
	return a
}

func (a *agent) changed() { notify(a.dirty) }

// touch notes a person's activity. The first after a pause is reported at once, since a stop may be moments away.
func (a *agent) touch() {
	if now := time.Now().Unix(); now-a.lastUsed.Swap(now) > 1 {
		a.changed()
	}
}

func (a *agent) busy() { a.lastBusy.Store(time.Now().Unix()) }

// await counts a command as activity, however quiet it is, until done is called.
func (a *agent) await() (done func()) {
	a.awaited.Add(1)
	return func() { a.awaited.Add(-1) }
}

func notify(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

func (a *agent) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.changed()
}

func (a *agent) status() protocol.Status {
	apps, terminals := a.apps.States(), a.terminals.Names()
	a.mu.Lock()
	defer a.mu.Unlock()
	return protocol.Status{
		Phase:           a.phase,
		Prepared:        a.prepared,
		Problem:         cmp.Or(a.problems.prepare, a.problems.startup),
		DotfilesProblem: a.problems.dotfiles,
		ShutdownProblem: a.problems.shutdown,
		Ports:           slices.Clone(a.ports),
		Apps:            apps,
		Terminals:       terminals,
		Usage:           a.usage,
		SSHClients:      a.sshClients,
		LastUsed:        time.Unix(a.lastUsed.Load(), 0),
		LastActive:      time.Unix(max(a.lastUsed.Load(), a.lastBusy.Load()), 0),
	}
}

func (a *agent) configure(config protocol.Config) {
	env := a.taskEnv.With(config.Env)
	if config.Shell != "" {
		env = env.WithShell(config.Shell)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	first := a.phase == ""
	if !config.Unowned {
		a.own()
	} else if a.hadOwner {
		// It was overtaken by the claim, or comes from a database that is older than that.
		if first {
			a.phase, a.prepared = protocol.PhaseStarting, true
		}
		return
	}
	if first {
		a.phase = firstPhase(config)
	}
	config.Stopping = config.Stopping || a.config.Stopping
	a.config, a.env = config, env
	notify(a.configured)
}

func firstPhase(config protocol.Config) protocol.Phase {
	if config.Unowned || config.Prepare.Text != "" {
		return protocol.PhasePreparing
	}
	return protocol.PhaseStarting
}

func (a *agent) current() (protocol.Config, setup.Runner) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.config, setup.Runner{Env: a.env, Log: a.log, TempDir: a.tempDir}
}

func (a *agent) environment() process.Environment {
	_, runner := a.current()
	return runner.Env
}

// live takes the space through its phases. Apps start after the start-up script, which may install them.
func (a *agent) live(ctx context.Context, sample Sampler) {
	<-a.configured
	go a.observe(sample)
	config, runner := a.current()
	starting, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	started := make(chan struct{})
	if config.Stopping {
		interrupt(errStopping)
	}
	go func() {
		defer close(started)
		a.startUp(starting)
	}()
	for pending := started; !config.Stopping; {
		select {
		case <-ctx.Done():
			return
		case <-a.configured:
		case <-pending:
			pending = nil
		}
		if config, runner = a.current(); pending == nil && !config.Stopping {
			a.apps.Sync(ctx, runner, config.Apps)
			a.update(a.becomeReady)
		}
	}
	interrupt(errStopping)
	<-started
	a.note(&a.problems.shutdown, runner.Script(ctx, "the shutdown script", config.Shutdown))
	a.update(func() { a.phase = protocol.PhaseStopped })
}

// becomeReady starts the idle time, of which a long start-up script takes nothing.
func (a *agent) becomeReady() {
	if a.phase != protocol.PhaseReady {
		a.phase = protocol.PhaseReady
		a.busy()
	}
}

var errStopping = errors.New("the space is stopping")

func (a *agent) startUp(ctx context.Context) {
	if a.prepare(ctx); !a.stayWarm(ctx) {
		return
	}
	config, runner := a.current()
	a.note(&a.problems.dotfiles, runner.Dotfiles(ctx, config.Dotfiles))
	a.note(&a.problems.startup, runner.Script(ctx, "the start-up script", config.Startup))
}

// note shows a failure to the user, for whom the space stays open to repair it.
func (a *agent) note(problem *string, err error) {
	if err != nil && !errors.Is(err, errStopping) {
		a.update(func() { *problem = err.Error() })
	}
}
