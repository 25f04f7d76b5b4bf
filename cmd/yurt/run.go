package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

const (
	interruptedCode = 130
	quietStart      = 15 * time.Second
	// The server cleans up whether or not it hears how a run went.
	longestEndRetry = 10 * time.Second
)

func runCommand() *cobra.Command {
	var request wire.NewThrowaway
	cmd := &cobra.Command{
		Use: "run --template TEMPLATE -- COMMAND...", Short: "Run a program in a throwaway space",
		Long: `Make a space, run a program in it with this command's input, output and exit code, and delete
the space with its own volumes. The server deletes it even if this command is killed.

The exit code is 124 if time ran out, 130 after an interrupt, and 255 if Yurt failed.`,
		Example: `  yurt run --template go -- go version
  tar c . | yurt run --template go --timeout 10m --keep-on-failure -- sh -c 'tar x && go test ./...'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if request.Template == "" || len(args) == 0 || cmd.ArgsLenAtDash() > 0 {
				return errors.New("name a template with --template, and after -- the command")
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&request.Template, "template", "t", "", "the template")
	cmd.Flags().StringVar(&request.Preset, "preset", "", "one of the template's presets, whose values --var overrides")
	cmd.Flags().StringVar(&request.Timeout, "timeout", "", "end the run after this `DURATION`, its start included, such as 10m (default 24h)")
	cmd.Flags().BoolVar(&request.KeepOnFailure, "keep-on-failure", false, "keep the space if its start or the program fails, or time runs out")
	completeFlag(cmd, "template", templateNames)
	completeFlag(cmd, "preset", presetNames)
	variables, noWait := varFlag(cmd), cmd.Flags().Bool("no-wait", false, "return when the program ends, without waiting for the deletion")
	return does(cmd, func(ctx context.Context, s *session, command []string) (err error) {
		if request.Variables, err = variables(); err != nil {
			return remoteExit(0, err)
		}
		if err := exactCommand(command); err != nil {
			return remoteExit(0, err)
		}
		return s.run(ctx, request, command, client.Wait(!*noWait))
	})
}

func (s *session) run(ctx context.Context, request wire.NewThrowaway, command []string, wait client.Wait) error {
	throwaway, err := s.api.BeginThrowaway(ctx, request)
	if err != nil {
		return remoteExit(0, err)
	}
	held, letGo := s.hold(ctx, throwaway.ID)
	defer letGo()
	running, stop := interruptible(held)
	defer stop()
	code, failure := s.runIn(running, throwaway.Space, command)
	ending := wire.RunSucceeded
	if running.Err() != nil && held.Err() == nil {
		ending = wire.RunAbandoned
	} else if failure != nil || code != 0 {
		ending = wire.RunFailed
	}
	stop() // an interrupt now ends only the wait
	throwaway = s.endThrowaway(ctx, throwaway, ending, wait)
	switch {
	case ending == wire.RunAbandoned:
		return exitError{code: interruptedCode}
	case failure != nil && throwaway.Ending == wire.RunTimedOut:
		return exitError{wire.TimedOutCode, errors.New("the run timed out, and the server ended it")}
	case failure != nil && throwaway.Ending == wire.RunAbandoned:
		failure = errors.New("the server lost touch with this command, and ended the run")
	}
	return remoteExit(code, failure)
}

// hold tells the server that this program is still there. Its context ends when the throwaway does.
func (s *session) hold(ctx context.Context, id string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for {
			if err := s.api.HoldThrowaway(ctx, id); err == nil || refused(err) || !pause(ctx, time.Now().Add(longestOutage)) {
				return
			}
		}
	}()
	return ctx, cancel
}

func (s *session) runIn(ctx context.Context, space *wire.Space, command []string) (code int, err error) {
	if space == nil {
		return 0, client.ErrDeleted
	}
	settled, err := s.settle(ctx, s.settleQuietly(ctx, *space))
	switch {
	case err != nil:
		return 0, err
	case settled.State != wire.Running:
		return 0, fmt.Errorf("the command did not run, because its space %s: %s", settled.State.Predicate(), settled.Reason)
	case settled.Reason != wire.AllWell:
		s.Warnf("%s", settled.Reason)
	}
	return s.exec(ctx, settled.ID, command)
}

// settleQuietly leaves a script's standard error to the command alone, unless the start is slow.
func (s *session) settleQuietly(ctx context.Context, space wire.Space) wire.Space {
	if _, attended := console.Terminal(s.Err); !attended {
		ctx, cancel := context.WithTimeout(ctx, quietStart)
		defer cancel()
		space, _ = (&session{&console.Console{Err: io.Discard}, s.api}).settle(ctx, space) // any error shows at the next try
	}
	return space
}

// endThrowaway tells the server how the run went, and the person what is left of it.
func (s *session) endThrowaway(ctx context.Context, throwaway wire.Throwaway, ending wire.Ending, wait client.Wait) wire.Throwaway {
	for deadline := time.Now().Add(longestEndRetry); ; {
		ended, err := s.api.EndThrowaway(ctx, throwaway.ID, ending, wait)
		if err == nil {
			if ended.Kept && ended.Space != nil {
				s.Notef("%s is kept. `yurt ssh %[1]s` enters it, and `yurt delete %[1]s` deletes it.", ended.Space.Name)
			}
			return ended
		}
		if refused(err) || !pause(ctx, deadline) {
			s.Warnf("%s; the server deletes the space by itself", err)
			return throwaway
		}
	}
}
