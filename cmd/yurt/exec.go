package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func execCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "exec NAME -- COMMAND...", Short: "Run a program in a space", Args: spaceAndCommand(1), ValidArgsFunction: byPosition(spaceNames),
		Long: `Run a program in a space's home folder, with this command's input, output and exit code.
The arguments arrive as they are: no shell reads them, and there is no terminal.`,
		Example: `  yurt exec api -- go test ./...
  yurt exec api -- sh -c 'cat > notes.txt' < notes.txt`,
	}, func(ctx context.Context, s *session, args []string) error {
		if err := exactCommand(args); err != nil {
			return remoteExit(0, err)
		}
		return remoteExit(s.exec(ctx, args[0], args[1:]))
	})
}

func exactCommand(words []string) error { return exactText("command", strings.Join(words, " ")) }

// exec runs a program in a space with the session's streams, and hangs it up if ctx ends.
func (s *session) exec(ctx context.Context, ref string, command []string) (code int, err error) {
	stream, err := s.enter(ctx, ref, protocol.Request{Kind: protocol.KindExec, Command: command})
	if err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	return protocol.Exec(stream, s.In, s.Out, s.Err)
}

// spaceAndCommand accepts a space's name and then a command of at least so many words.
func spaceAndCommand(least int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < 1+least || cmd.ArgsLenAtDash() == 0 || cmd.ArgsLenAtDash() > 1 {
			return errors.New("give a space's name, and after -- the command")
		}
		return nil
	}
}
