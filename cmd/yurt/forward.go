package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
)

// portPair is a port of this machine and one of a space.
type portPair struct{ local, remote int }

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func forwardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "forward NAME LOCAL:REMOTE...", Short: "Reach a space's ports from this machine, or the reverse", Args: cobra.MinimumNArgs(2),
		Long: `Make port LOCAL of this machine lead to port REMOTE of a space, until Ctrl-C. With
--reverse, REMOTE leads to LOCAL. Both are on loopback. One number stands for both, and
0 on the listening side takes a free port. The ports stay open over a restart of the server.`,
		Example: `  yurt forward api 8080:80 5432
  yurt forward api --reverse 11434`,
		ValidArgsFunction: byPosition(spaceNames),
	}
	reverse := cmd.Flags().BoolP("reverse", "R", false, "listen in the space, and connect on this machine")
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		pairs, err := parsePorts(args[1:], *reverse)
		if err != nil {
			return err
		}
		space, err := s.api.Space(ctx, args[0])
		if err != nil {
			return err
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		if *reverse {
			err = s.forwardBack(ctx, space, pairs)
		} else {
			err = s.forward(ctx, space, pairs)
		}
		if ctx.Err() != nil {
			return nil // Ctrl-C is how it is meant to end
		}
		return err
	})
}

func parsePorts(args []string, reverse bool) (pairs []portPair, err error) {
	for _, arg := range args {
		first, second, both := strings.Cut(arg, ":")
		if !both {
			second = first
		}
		local, localErr := strconv.ParseUint(first, 10, 16)
		remote, remoteErr := strconv.ParseUint(second, 10, 16)
		if localErr != nil || remoteErr != nil || reverse && local == 0 || !reverse && remote == 0 {
			return nil, fmt.Errorf("%q is not LOCAL:REMOTE, two ports from 1 to 65535 such as 8080:80", arg)
		}
		pairs = append(pairs, portPair{int(local), int(remote)})
	}
	return pairs, nil
}

// relay joins each connection of a listener to one from dial, until the listener closes.
func (s *session) relay(listener net.Listener, dial func() (net.Conn, error)) error {
	for {
		near, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			far, err := dial()
			if err != nil {
				s.Warnf("%s", err)
				near.Close()
				return
			}
			protocol.Splice(near, far)
		}()
	}
}

func (s *session) forward(ctx context.Context, space wire.Space, pairs []portPair) error {
	if space.State != wire.Running {
		s.Warnf("%s %s, and connections fail until it runs", space.Name, space.State.Predicate())
	}
	relays, ctx := errgroup.WithContext(ctx)
	for _, pair := range pairs {
		listener, err := net.Listen("tcp", loopback(pair.local))
		if err != nil {
			return fmt.Errorf("%w\nChoose another local port, or 0:%d for a free one", err, pair.remote)
		}
		context.AfterFunc(ctx, func() { listener.Close() })
		s.Printf("%s -> %s:%d", listener.Addr(), space.Name, pair.remote)
		relays.Go(func() error {
			return s.relay(listener, func() (net.Conn, error) {
				return persist(ctx, func() (protocol.Stream, error) {
					return s.api.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindPort, Port: pair.remote})
				})
			})
		})
	}
	return relays.Wait()
}

func (s *session) forwardBack(ctx context.Context, space wire.Space, pairs []portPair) error {
	defer collectSeldom()()
	connect := func() (*ssh.Client, error) { return s.listenIn(ctx, space, pairs) }
	conn, err := connect()
	for err == nil {
		lost := conn
		keep := context.AfterFunc(ctx, func() { lost.Close() })
		_ = lost.Wait() // any end is met by connecting again
		if !keep() {
			return ctx.Err()
		}
		s.Warnf("the connection to %s was lost; reconnecting", space.Name)
		conn, err = persist(ctx, connect)
	}
	return err
}

// listenIn opens ports in a space for as long as the connection that it returns. It notes in pairs those that the space chose.
func (s *session) listenIn(ctx context.Context, space wire.Space, pairs []portPair) (*ssh.Client, error) {
	conn, err := s.dialSSH(ctx, space.ID)
	if err != nil {
		return nil, err
	}
	for i, pair := range pairs {
		listener, err := conn.Listen("tcp", loopback(pair.remote))
		if err != nil {
			conn.Close()
			return nil, errors.Join(fmt.Errorf("%s cannot listen on port %d; is it in use?", space.Name, pair.remote), err)
		}
		pairs[i].remote = listener.Addr().(*net.TCPAddr).Port
		s.Printf("%s <- %s:%d", loopback(pair.local), space.Name, pairs[i].remote)
		go func() {
			// By name, since a program here may listen on IPv6 alone. It ends with conn.
			_ = s.relay(listener, func() (net.Conn, error) { return net.Dial("tcp", "localhost:"+strconv.Itoa(pair.local)) })
		}()
	}
	return conn, nil
}
