//go:build unix

package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

// ownerPatience covers the moment between a claim and the configuration that tells of it.
const ownerPatience = 5 * time.Second

// prepare runs the prepare script, in the same environment whether or not the space has an owner yet.
func (a *agent) prepare(ctx context.Context) {
	config, runner := a.current()
	runner.Env = a.taskEnv.With(config.PrepareEnv)
	err := runner.Script(ctx, "the prepare script", config.Prepare)
	a.note(&a.problems.prepare, err)
	a.update(func() { a.prepared = err == nil })
}

// ownerMark is a file that outlasts a restart of the task, so that the next agent cannot pass the space off as warm.
func ownerMark() string {
	if dir := os.Getenv(envSecretsDir); dir != "" {
		return filepath.Join(dir, "yurt_owned")
	}
	return ""
}

func ownerIsMarked() bool {
	_, err := os.Stat(ownerMark())
	return err == nil
}

// own notes that the space has an owner. The caller holds the lock.
func (a *agent) own() {
	select {
	case <-a.owned:
	default:
		a.hadOwner = true
		_ = os.WriteFile(ownerMark(), nil, 0o600) // a task that may not write there still serves its owner
		close(a.owned)
	}
}

// stayWarm waits for the space to have an owner, and reports whether it got one.
func (a *agent) stayWarm(ctx context.Context) bool {
	if config, _ := a.current(); config.Unowned && ctx.Err() == nil {
		a.update(func() { a.phase = protocol.PhaseWarm })
	}
	select {
	case <-a.owned:
		// With nothing to run it is ready at once, and a report in between would only delay that news.
		if config, _ := a.current(); config.Dotfiles != "" || config.Startup.Text != "" {
			a.update(func() { a.phase = protocol.PhaseStarting })
		}
		return true
	case <-ctx.Done():
		return false
	}
}

// awaitOwner holds a stream back, so that none is served in the environment of an unowned space.
func (a *agent) awaitOwner() error {
	select {
	case <-a.owned:
		return nil
	case <-time.After(ownerPatience):
		return errors.New("this space has not been handed to its owner yet")
	}
}
