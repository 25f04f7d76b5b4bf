//go:build unix

// Command yurt-agent runs inside a space. Yurt adds it to each job, so nobody
// starts it by hand. It reads its arguments itself to stay small.
package main

import (
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/yurt-spaces/yurt/agent"
)

const usage = `usage:
  yurt-agent run [-- COMMAND [ARGUMENT...]]   serve the space and run the task's command
  yurt-agent start                            serve the space in the background
  yurt-agent idle                             do nothing, so that a node keeps the container's image`

func main() {
	log.SetFlags(0)
	log.SetPrefix("yurt-agent: ")
	exitCode, err := dispatch(os.Args[1:])
	if err != nil {
		log.Print(err)
		exitCode = max(exitCode, 1)
	}
	os.Exit(exitCode)
}

func dispatch(args []string) (exitCode int, err error) {
	switch {
	case len(args) == 1 && args[0] == "run":
		return agent.Run(nil)
	case len(args) > 1 && args[0] == "run" && args[1] == "--":
		return agent.Run(args[2:])
	case len(args) == 1 && args[0] == "start":
		return 0, agent.Start()
	case len(args) == 1 && args[0] == "idle":
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
		<-stop
		return 0, nil
	case len(args) == 2 && args[0] == agent.DetachedCommand:
		return agent.RunDetached(args[1])
	}
	return 2, errors.New(usage)
}
