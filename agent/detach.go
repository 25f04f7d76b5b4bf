//go:build unix

package agent

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"github.com/yurt-spaces/yurt/agent/process"
)

// DetachedCommand is the subcommand with which Start runs this program again. It leads to RunDetached.
const DetachedCommand = "detached"

// Start leaves an agent running in the background, unless this task has one.
func Start() error {
	if _, err := serverFromEnvironment(); err != nil {
		return err
	}
	// Locking the folder itself needs no right to write. The new agent inherits
	// the lock, and the kernel drops it when that ends.
	lock, err := os.Open(os.Getenv(envSecretsDir))
	if err != nil {
		return fmt.Errorf("%s must name the task's secrets folder: %w", envSecretsDir, err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil
	} else if err != nil {
		return fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	command := process.Command{Path: self, Args: []string{self, DetachedCommand, strconv.FormatBool(inContainer())}, Env: os.Environ()}
	_, err = command.Start(null, taskOutput(1, null), taskOutput(2, null), lock)
	return err
}

// taskOutput opens an output stream of the container's entrypoint, which Nomad keeps as the task's log.
func taskOutput(fd int, otherwise *os.File) *os.File {
	if inContainer() {
		if file, err := os.OpenFile(fmt.Sprintf("/proc/1/fd/%d", fd), os.O_WRONLY|os.O_APPEND|syscall.O_NOCTTY, 0); err == nil {
			return file
		}
	}
	return otherwise
}

// RunDetached is Run for the agent that Start leaves behind, given the argument after DetachedCommand.
func RunDetached(startedInContainer string) (exitCode int, err error) {
	const lockFD = 3
	syscall.CloseOnExec(lockFD) // a shell that outlives the agent must not keep the next one out
	return run(nil, startedInContainer == "true")
}
