//go:build unix

package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/agent/setup"
	"github.com/yurt-spaces/yurt/agent/sshd"
)

// handle is the protocol.Handler of every connection.
func (a *agent) handle(request protocol.Request) (func(protocol.Stream), error) {
	if err := a.awaitOwner(); err != nil {
		return nil, err
	}
	config, runner := a.current()
	name := cmp.Or(request.Terminal, protocol.DefaultTerminal)
	switch request.Kind {
	case protocol.KindExec:
		return func(s protocol.Stream) { a.exec(s, runner.Env, request.Command) }, nil
	case protocol.KindTerminal:
		return a.terminals.Attach(name, request.Cols, request.Rows, runner.Env)
	case protocol.KindCloseTerminal:
		a.terminals.Close(name)
		return func(protocol.Stream) {}, nil
	case protocol.KindSSH:
		serve, err := sshd.New(sshd.Options{HostKey: config.HostKey, Env: a.environment, TempDir: a.tempDir, Active: a.touch, Await: a.await, AddScreen: a.addScreen})
		return a.countedAsSSH(serve), err
	case protocol.KindNotice:
		return func(protocol.Stream) { a.showNotice(request.Text) }, nil
	case protocol.KindFiles:
		// An error is the client's own lost connection or malformed packet.
		return func(s protocol.Stream) { _ = sshd.ServeFiles(protocol.Batched(a.watched(s)), runner.Env.Home()) }, nil
	case protocol.KindPort:
		port, err := setup.DialPort(context.Background(), request.Port)
		return func(s protocol.Stream) { protocol.Splice(s, a.watched(port)) }, err
	case protocol.KindScriptLog:
		return func(s protocol.Stream) { a.log.Send(s, request.Follow, protocol.Gone(s)) }, nil
	}
	return nil, fmt.Errorf("this space's agent does not know %q streams; restart the space to update it", request.Kind)
}

func (a *agent) exec(stream protocol.Stream, env process.Environment, args []string) {
	a.touch()
	defer a.await()()
	frames := protocol.NewFrameWriter(a.watched(stream))
	stderr := frames.Stream(protocol.FrameStderr)
	var p *process.Piped
	command, err := env.Command(args...)
	if err == nil {
		p, err = command.StartPiped()
	}
	if err != nil {
		fmt.Fprintf(stderr, "yurt: %v\n", err)
		_ = frames.Exit(process.CannotStart)
		return
	}
	go p.HangUpOn(protocol.Gone(stream))
	p.Relay(a.watched(stream), frames.Stream(protocol.FrameData), stderr)
	_ = frames.Exit(p.Wait()) // the client may have left
}

// watched counts a stream's traffic as activity.
func (a *agent) watched(stream protocol.Stream) protocol.Stream { return watchedStream{stream, a} }

type watchedStream struct {
	protocol.Stream
	agent *agent
}

func (w watchedStream) Read(p []byte) (int, error) {
	n, err := w.Stream.Read(p)
	if n > 0 {
		w.agent.touch()
	}
	return n, err
}

func (w watchedStream) Write(p []byte) (int, error) {
	w.agent.touch()
	return w.Stream.Write(p)
}

// countedAsSSH counts a connection for as long as it is served.
func (a *agent) countedAsSSH(serve func(protocol.Stream)) func(protocol.Stream) {
	return func(stream protocol.Stream) {
		a.update(func() { a.sshClients++ })
		defer a.update(func() { a.sshClients-- })
		serve(stream)
	}
}
