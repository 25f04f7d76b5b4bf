package main

import (
	"context"
	"errors"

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
		for _, arg := range args {
			if err := exactText("command", arg); err != nil {
				return remoteExit(0, err)
			}
		}
		stream, err := s.enter(ctx, args[0], protocol.Request{Kind: protocol.KindExec, Command: args[1:]})
		if err != nil {
			return remoteExit(0, err)
		}
		return remoteExit(protocol.Exec(stream, s.In, s.Out, s.Err))
	})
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
