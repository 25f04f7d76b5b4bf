//go:build unix

// Package setup runs what a template and a user ask for in a space: dotfiles,
// the start-up and shutdown scripts, and apps. It keeps their output. When to run
// them, and what a failure means, is up to the caller.
package setup

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
)

// Runner runs things in one environment, with their output in one log.
type Runner struct {
	Env     process.Environment
	Log     *Log
	TempDir string
}

// Script runs a script until it exits, its time is up or ctx ends. What it leaves
// in the background after finishing runs on. The error starts with what.
func (r Runner) Script(ctx context.Context, what string, script protocol.Script) error {
	if strings.TrimSpace(script.Text) == "" {
		return nil
	}
	if script.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, script.Timeout, fmt.Errorf("it ran past its limit of %s", script.Timeout))
		defer cancel()
	}
	return r.failure(what, r.runText(ctx, script.Text))
}

func (r Runner) failure(what string, err error) error {
	if err != nil {
		err = fmt.Errorf("%s failed: %w", what, err)
		r.Log.say("%v", err)
	}
	return err
}

func (r Runner) runText(ctx context.Context, text string) error {
	command, tidy, err := r.interpret(text)
	defer tidy()
	if err != nil {
		return err
	}
	_, err = r.run(ctx, command)
	return err
}

// interpret honours a #! line. It names the interpreter itself, since the
// temporary folder may forbid running programs.
func (r Runner) interpret(text string) (command process.Command, tidy func(), err error) {
	text = strings.ReplaceAll(text, "\r\n", "\n") // as saved on Windows
	firstLine, _, _ := strings.Cut(text, "\n")
	interpreter, named := strings.CutPrefix(firstLine, "#!")
	if !named {
		command, err = r.Env.Script(text)
		return command, func() {}, err
	}
	file, err := os.CreateTemp(r.TempDir, "script")
	if err != nil {
		return command, func() {}, err
	}
	defer file.Close()
	if _, err = file.WriteString(text); err == nil {
		command, err = r.Env.Command(append(strings.Fields(interpreter), file.Name())...)
	}
	return command, func() { os.Remove(file.Name()) }, err
}

// run returns the process, if one started, once it has exited.
func (r Runner) run(ctx context.Context, command process.Command) (*process.Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	p, err := command.StartLogged(r.Log)
	if err != nil {
		return nil, err
	}
	select {
	case <-p.Finished:
	case <-ctx.Done():
		p.Terminate()
		<-p.Finished
		return p.Process, context.Cause(ctx)
	}
	if code := p.Wait(); code != 0 {
		return p.Process, fmt.Errorf("exit code %d", code)
	}
	return p.Process, nil
}
