package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

// leaveModes undoes what a full-screen program may have turned on: the alternate
// screen, mouse and focus reports, bracketed paste, key modes, a hidden cursor and colour.
const leaveModes = "\x1b[?1047l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[?1l\x1b>\x1b[?25h\x1b[0m"

func terminalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "terminal NAME [TERMINAL]", Short: "Attach to a shell that outlives the connection", Args: cobra.RangeArgs(1, 2),
		Long: `Attach to one of a space's named terminals, by default "` + protocol.DefaultTerminal + `". These are the
dashboard's terminals. After a lost connection it reattaches by itself, with the screen.
Typing ~. at the start of a line detaches, and the shell runs on.`,
		Example: `  yurt terminal api
  yurt terminal api build`,
		ValidArgsFunction: byPosition(spaceNames),
	}
	end := cmd.Flags().Bool("close", false, "end the terminal and what runs in it")
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		name := cmp.Or(optional(args, 1), protocol.DefaultTerminal)
		if !*end {
			return remoteExit(s.attach(ctx, args[0], name))
		}
		stream, err := s.enter(ctx, args[0], protocol.Request{Kind: protocol.KindCloseTerminal, Terminal: name})
		if err != nil {
			return err
		}
		return s.donef(stream.Close(), "Closed the terminal %s", name)
	})
}

// attachment sends keys and sizes to whichever connection is the current one.
type attachment struct {
	atomic.Pointer[protocol.Terminal]
}

func (a *attachment) Write(keys []byte) (int, error) { return a.Load().Write(keys) }

func (a *attachment) resize(cols, rows int) {
	_ = a.Load().Resize(uint16(cols), uint16(rows)) // a new connection states the size anew
}

func (s *session) attach(ctx context.Context, ref, name string) (exitCode int, err error) {
	if _, is := console.Terminal(s.In); !is {
		return 0, fmt.Errorf("standard input is not a terminal; `yurt exec %s -- COMMAND` needs none", ref)
	}
	request := func() protocol.Request {
		cols, rows := s.Size()
		return protocol.Request{Kind: protocol.KindTerminal, Terminal: name, Cols: cols, Rows: rows}
	}
	// It reconnects by ID, since the name may pass to another space meanwhile.
	space, err := s.api.Space(ctx, ref)
	if err != nil {
		return 0, err
	}
	stream, err := s.enter(ctx, space.ID, request())
	if err != nil {
		return 0, err
	}
	restore, err := s.Raw()
	if err != nil {
		return 0, err
	}
	defer restore()
	ctx, detach := interruptible(ctx)
	defer detach()

	var current attachment
	current.Store(protocol.NewTerminal(stream))
	s.OnResize(ctx, current.resize)
	go func() {
		console.Type(&current, s.In)
		detach()
	}()
	for {
		if exitCode, err = s.display(ctx, stream, current.Load()); err == nil {
			return exitCode, nil
		}
		if ctx.Err() == nil {
			fmt.Fprint(s.Err, "[Reconnecting. Enter ~. gives up.]\r\n")
			stream, err = persist(ctx, func() (protocol.Stream, error) { return s.api.Stream(ctx, space.ID, request()) })
		}
		if ctx.Err() != nil {
			fmt.Fprint(s.Err, "[Detached. The shell runs on.]\r\n")
			return 0, nil
		}
		if err != nil {
			return 0, err
		}
		current.Store(protocol.NewTerminal(stream))
	}
}

// display shows a terminal until its shell exits, its connection is lost or ctx ends. The space draws the whole screen first.
func (s *session) display(ctx context.Context, stream protocol.Stream, terminal *protocol.Terminal) (exitCode int, err error) {
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	if exitCode, err = terminal.Wait(s.Out); err != nil {
		fmt.Fprint(s.Out, leaveModes+"\r\n")
	}
	return exitCode, err
}
