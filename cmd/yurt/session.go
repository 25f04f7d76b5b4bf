package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/login"
)

// session is what a command works with: the server, and the person who ran it.
type session struct {
	*console.Console
	api *client.Client
}

func consoleOf(cmd *cobra.Command) *console.Console {
	return &console.Console{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}
}

func newSession(cmd *cobra.Command) (*session, error) {
	current, err := login.Current()
	return &session{consoleOf(cmd), &client.Client{URL: current.URL, Token: current.Token}}, err
}

// does gives cmd a body that needs the server.
func does(cmd *cobra.Command, body func(ctx context.Context, s *session, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := newSession(cmd)
		if err != nil {
			return err
		}
		return body(cmd.Context(), s, args)
	}
	return cmd
}

// gives is does for a body with a result, which show prints for people and --json for programs.
func gives[T any](cmd *cobra.Command, body func(ctx context.Context, s *session, args []string) (T, error),
	show func(*console.Console, T),
) *cobra.Command {
	asJSON := jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		result, err := body(ctx, s, args)
		if err != nil {
			return err
		}
		return printResult(s, *asJSON, result, show)
	})
}

func printResult[T any](s *session, asJSON bool, result T, show func(*console.Console, T)) error {
	if asJSON {
		return s.JSON(result)
	}
	show(s.Console, result)
	return nil
}

// donef returns err, and if there is none says what was done.
func (s *session) donef(err error, format string, args ...any) error {
	if err == nil {
		s.Printf(format, args...)
	}
	return err
}

// table shows a list for gives. It says none when the list is empty.
func table[T any](none string, header []string, row func(T) console.Row) func(*console.Console, []T) {
	return func(c *console.Console, items []T) { console.Table(c, items, none, header, row) }
}

// group makes cmd the parent of some commands, with the example of the first.
func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.Example = children[0].Example
	cmd.AddCommand(children...)
	return cmd
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print the result as JSON")
}

func yesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation")
}

// oneOf refuses a flag's value that is not among those allowed.
func oneOf[T ~string](flag string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("--%s must be one of %s", flag, join(allowed))
}

// optional is the argument at index, or "" if there are fewer.
func optional(args []string, index int) string {
	if index < len(args) {
		return args[index]
	}
	return ""
}
