//go:build unix

package agent

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/yurt-spaces/yurt/agent/monitor"
	"github.com/yurt-spaces/yurt/agent/process"
)

const envSecretsDir = "NOMAD_SECRETS_DIR"

// commandGrace is just under Nomad's default kill_timeout, after which the agent
// would be killed with no chance to tidy up.
const commandGrace = 4 * time.Second

// Run serves the space and runs the task's command, if there is one. It returns
// the exit code once the command has exited or, with none, on SIGINT or SIGTERM,
// and leaves no process behind.
func Run(command []string) (exitCode int, err error) { return run(command, inContainer()) }

// inContainer is true for a process that was put into a PID namespace from outside.
func inContainer() bool { return os.Getppid() == 0 }

func run(args []string, ownsNamespace bool) (exitCode int, err error) {
	to, err := serverFromEnvironment()
	if err != nil {
		return 1, err
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGALRM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // ignoring it would be inherited

	var task *process.Process
	if len(args) > 0 {
		if task, err = startTask(args); err != nil {
			return process.CannotStart, err
		}
	}
	a := newAgent(ownsNamespace)
	a.serveKeyAgent()
	defer os.RemoveAll(a.tempDir)
	defer process.EndAll()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go a.stayConnected(ctx, to)
	go func() {
		if task == nil || task.Settle() {
			a.live(ctx, monitor.New(ownsNamespace).Sample)
		}
	}()
	go a.report()

	if task != nil {
		return supervise(task, signals, stop), nil
	}
	for {
		if isStop(<-signals) {
			return 0, nil
		}
	}
}

func startTask(args []string) (*process.Process, error) {
	command, err := process.TaskCommand(args)
	if err != nil {
		return nil, err
	}
	return command.Start(os.Stdin, os.Stdout, os.Stderr)
}

func isStop(sig os.Signal) bool { return sig == syscall.SIGINT || sig == syscall.SIGTERM }

// supervise forwards signals to the task's command until it exits.
func supervise(task *process.Process, signals <-chan os.Signal, stopping func()) (exitCode int) {
	for {
		select {
		case <-task.Done():
			return task.Wait()
		case sig := <-signals:
			if !isStop(sig) {
				task.Signal(sig.(syscall.Signal))
				continue
			}
			stopping()
			task.SignalGroup(sig.(syscall.Signal))
			process.HangUpOthers(task)
			// The end of PID 1 takes every process with it, so there the job's own kill_timeout can rule.
			if os.Getpid() != 1 {
				time.AfterFunc(commandGrace, func() { task.SignalGroup(syscall.SIGKILL) })
			}
		}
	}
}
