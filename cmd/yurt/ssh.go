package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/sshconfig"
)

type sshOptions struct {
	command, knownHosts               string
	tty, forwardAgent, stdio, noStart bool
}

func sshCommand() *cobra.Command {
	var options sshOptions
	cmd := &cobra.Command{
		Use: "ssh NAME [-- COMMAND...]", Short: "Open a shell in a space", Args: spaceAndCommand(0), ValidArgsFunction: byPosition(spaceNames),
		Long: `Open a shell in a space, or have its shell run a command. This needs no OpenSSH and no key.
A stopped space is started first. Typing ~. at the start of a line hangs up.`,
		Example: `  yurt ssh api
  yurt ssh api -A -- 'cd src && git pull'`,
	}
	cmd.Flags().BoolVarP(&options.forwardAgent, "forward-agent", "A", false, "let the space use your SSH agent while you are connected")
	cmd.Flags().BoolVarP(&options.tty, "tty", "t", false, "give the command a terminal")
	cmd.Flags().BoolVar(&options.noStart, "no-start", false, "fail rather than start a space that is stopped")
	cmd.Flags().BoolVar(&options.stdio, "stdio", false, "join standard input and output to the space's SSH server, as a ProxyCommand")
	cmd.Flags().StringVar(&options.knownHosts, "known-hosts", "", "with --stdio, first record the space's host key in this `FILE`")
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		if options.stdio {
			return remoteExit(0, s.proxySSH(ctx, args[0], options))
		}
		options.command = strings.Join(args[1:], " ")
		return remoteExit(s.runSSH(ctx, sshconfig.Space(args[0]), options))
	})
}

func (s *session) proxySSH(ctx context.Context, host string, options sshOptions) error {
	ref := sshconfig.Space(host)
	if options.knownHosts != "" {
		key, err := s.hostKey(ctx, ref)
		if err != nil {
			return err
		}
		if err := sshconfig.Trust(options.knownHosts, host, key); err != nil {
			return err
		}
	}
	stream, err := waking(ctx, s, ref, options, func() (protocol.Stream, error) {
		return s.enter(ctx, ref, protocol.Request{Kind: protocol.KindSSH})
	})
	if err != nil {
		return err
	}
	defer stream.Close()
	go func() {
		_, _ = io.Copy(stream, s.In) // the other direction reports a lost connection
		_ = stream.CloseWrite()
	}()
	if _, err := io.Copy(s.Out, stream); err != nil {
		return fmt.Errorf("the connection to %s was lost: %w", ref, err)
	}
	return nil
}

func (s *session) runSSH(ctx context.Context, ref string, options sshOptions) (exitCode int, err error) {
	conn, err := waking(ctx, s, ref, options, func() (*ssh.Client, error) { return s.dialSSH(ctx, ref) })
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	remote, err := conn.NewSession()
	if err != nil {
		return 0, err
	}
	if options.forwardAgent {
		if err := forwardAgent(conn, remote); err != nil {
			return 0, fmt.Errorf("cannot forward your SSH agent: %w", err)
		}
	}
	ctx, hangUp := interruptible(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { conn.Close() })

	remote.Stdout, remote.Stderr = s.Out, s.Err
	if _, typed := console.Terminal(s.In); options.tty || typed && options.command == "" {
		restore, err := s.Raw()
		if err != nil {
			return 0, err
		}
		defer restore()
		if err := s.lendTerminal(ctx, hangUp, remote); err != nil {
			return 0, err
		}
	} else {
		remote.Stdin = s.In
	}
	err = runRemote(remote, options.command)
	switch exit, exited := errors.AsType[*ssh.ExitError](err); {
	case exited:
		return exit.ExitStatus(), nil
	case err != nil && ctx.Err() != nil:
		return 255, nil
	case err != nil:
		return 0, fmt.Errorf("the connection to %s ended before the shell did; `yurt terminal %[1]s` gives one that survives this", ref)
	}
	return 0, nil
}

func runRemote(remote *ssh.Session, command string) error {
	if command != "" {
		return remote.Run(command)
	}
	if err := remote.Shell(); err != nil {
		return err
	}
	return remote.Wait()
}

func (s *session) lendTerminal(ctx context.Context, hangUp func(), remote *ssh.Session) error {
	keys, typing := io.Pipe() // holds what is typed until the shell has started
	remote.Stdin = keys
	go func() {
		console.Type(typing, s.In)
		hangUp()
	}()
	s.OnResize(ctx, func(cols, rows int) { _ = remote.WindowChange(rows, cols) })
	cols, rows := s.Size()
	return remote.RequestPty(cmp.Or(os.Getenv("TERM"), "xterm-256color"), rows, cols, nil)
}

func forwardAgent(conn *ssh.Client, remote *ssh.Session) error {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return errors.New("SSH_AUTH_SOCK is not set")
	}
	if err := agent.ForwardToRemote(conn, socket); err != nil {
		return err
	}
	return agent.RequestAgentForwarding(remote)
}
