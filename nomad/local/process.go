package local

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	pollEvery = 20 * time.Millisecond
	exitGrace = 10 * time.Second
	maxLog    = 10 << 20
)

// process is a Nomad server or client, whether this program started it or an earlier one.
type process struct {
	role, program                string
	configFile, pidFile, logFile string
	baseFile                     string        // a configuration that configFile is laid over, if any
	exited                       chan struct{} // nil unless this program started it
}

func (n *Node) newProcess(role string) *process {
	return &process{
		role: role, program: n.opts.Nomad,
		configFile: n.path(role + ".hcl"), pidFile: n.path(role + ".pid"), logFile: n.path(role + ".log"),
	}
}

// recorded returns the process ID of the last launch, and the digest of its configuration.
func (p *process) recorded() (pid int, digest string) {
	text, _ := os.ReadFile(p.pidFile)
	_, _ = fmt.Sscan(string(text), &pid, &digest) // a missing or damaged record names no process
	return pid, digest
}

func (p *process) digest() string {
	text, _ := os.ReadFile(p.configFile)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// running goes by the command line, since a recorded ID may be another program's by now.
func (p *process) running() bool {
	if p.exited != nil {
		select {
		case <-p.exited:
			return false
		default:
			return true
		}
	}
	pid, _ := p.recorded()
	return pid > 0 && strings.HasSuffix(commandLine(pid), " agent -config "+p.configFile)
}

// current reports whether the process runs, and with today's configuration.
func (p *process) current() bool {
	_, digest := p.recorded()
	return p.running() && digest == p.digest()
}

// launch starts the process in place of any that runs. Tasks outlive the change.
func (p *process) launch(ctx context.Context, env []string) error {
	if err := p.stop(ctx); err != nil {
		return err
	}
	if info, err := os.Stat(p.logFile); err == nil && info.Size() > maxLog {
		_ = os.Rename(p.logFile, p.logFile+".old") // at worst the log grows on
	}
	log, err := os.OpenFile(p.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.program, "agent")
	if p.baseFile != "" {
		cmd.Args = append(cmd.Args, "-config", p.baseFile)
	}
	cmd.Args = append(cmd.Args, "-config", p.configFile)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = env, "/", log, log, ownSession()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting the Nomad %s: %w", p.role, err)
	}
	exited := make(chan struct{})
	p.exited = exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	if err := os.WriteFile(p.pidFile, fmt.Appendln(nil, cmd.Process.Pid, p.digest()), 0o600); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return nil
}

// stop ends the process, by force if it lingers or ctx ends.
func (p *process) stop(ctx context.Context) error {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		pid, _ := p.recorded()
		if pid <= 0 || !p.running() {
			return nil
		}
		if target, err := os.FindProcess(pid); err == nil {
			_ = target.Signal(signal) // what counts is whether it goes
			_ = target.Release()
		}
		grace, cancel := context.WithTimeout(ctx, exitGrace)
		for p.running() && grace.Err() == nil {
			time.Sleep(pollEvery)
		}
		cancel()
		ctx = context.WithoutCancel(ctx)
	}
	if p.running() {
		return fmt.Errorf("the Nomad %s does not exit; its process ID is in %s", p.role, p.pidFile)
	}
	return nil
}

// await polls until check passes, and gives up at once if the process is gone.
func (p *process) await(ctx context.Context, what string, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		if !p.running() {
			return fmt.Errorf("the Nomad %s exited; %s ends with:\n%s", p.role, p.logFile, p.lastLines())
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting until %s: %w (%w); see %s", what, ctx.Err(), err, p.logFile)
		case <-time.After(pollEvery):
		}
	}
}

func (p *process) lastLines() string {
	text, _ := os.ReadFile(p.logFile)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
