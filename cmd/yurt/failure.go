package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/login"
)

// exitError ends the program with a code of its own, and says nothing unless it has a cause.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", e.code) }

// remoteExit ends the program as something in a space ended. Like ssh, it keeps 255 for its own failures.
func remoteExit(code int, err error) error {
	switch {
	case err != nil:
		return exitError{255, err}
	case code != 0:
		return exitError{code: code}
	}
	return nil
}

// report says why a command failed and what to do next, and returns the exit code.
func report(c *console.Console, err error) (code int) {
	if exit, ok := errors.AsType[exitError](err); ok {
		if exit.cause != nil {
			report(c, exit.cause)
		}
		return exit.code
	}
	if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Diagnostics.Failed() {
		c.Diagnostics(problem.Diagnostics)
		return 1
	}
	c.Errorf("%s", err)
	if next := nextStep(err); next != "" {
		c.Notef("%s", next)
	}
	return 1
}

// listers holds the command that lists each kind of thing that the server may fail to find.
var listers = map[string]string{
	"space": "list", "template": "template list", "starter": "template starters", "volume": "volume list",
	"node": "node list", "node pool": "node pool list", "rollout": "rollout list",
}

func nextStep(err error) string {
	problem, answered := errors.AsType[*wire.Problem](err)
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return "Check the address, and that the server is running."
	case answered && problem.Status == http.StatusUnauthorized:
		return "The token was not accepted. Run `yurt login URL` with a new one, or check " + login.EnvToken + "."
	case answered && listers[problem.Missing] != "":
		return fmt.Sprintf("`yurt %s` shows the %ss.", listers[problem.Missing], problem.Missing)
	}
	return ""
}

// explainMisuse makes wrong arguments and flags show the usage, throughout a tree of commands.
func explainMisuse(cmd *cobra.Command) {
	withUsage := func(cmd *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%w\nUsage: %s\nRun `%s --help` for more", err, cmd.UseLine(), cmd.CommandPath())
	}
	cmd.SetFlagErrorFunc(withUsage)
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return withUsage(cmd, check(cmd, args)) }
	}
	if !cmd.Runnable() {
		// Left to itself, cobra answers a mistyped subcommand with the help and exit code 0.
		cmd.Args, cmd.RunE, cmd.SuggestionsMinimumDistance = cobra.ArbitraryArgs, refuseUnknown, 2
	} else if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, child := range cmd.Commands() {
		explainMisuse(child)
	}
}

func refuseUnknown(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("%s has no command %q; did you mean %s?", cmd.CommandPath(), args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("%s has no command %q; `%[1]s --help` lists them", cmd.CommandPath(), args[0])
}
