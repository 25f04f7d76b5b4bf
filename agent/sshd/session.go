//go:build unix

package sshd

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/yurt-spaces/yurt/agent/process"
)

// loopbackConnection is what sshd would say of a local client. Programs only test that it is set.
const loopbackConnection = "127.0.0.1 0 127.0.0.1 22"

// session is one shell, command or SFTP server (RFC 4254, section 6).
type session struct {
	*connection
	channel channel
	env     process.Environment // what this session adds
	pty     *process.PTY
	process *process.Process
	started bool
	pending func() // starts talking, once the request that started the session has its reply
}

func (c *connection) serveSession(offer ssh.NewChannel) {
	raw, requests, err := offer.Accept()
	if err != nil {
		return
	}
	s := &session{connection: c, channel: c.watch(raw), env: process.Environment{"SSH_CONNECTION": loopbackConnection}}
	for request := range requests {
		_ = request.Reply(s.handle(request), nil)
		if s.pending != nil {
			go s.pending()
			s.pending = nil
		}
	}
	close(s.channel.gone)
	if s.pty != nil {
		s.pty.Close()
	}
}

func (s *session) handle(request *ssh.Request) bool {
	var text struct{ Value string }
	holds := func(message any) bool { return ssh.Unmarshal(request.Payload, message) == nil }
	switch request.Type {
	case "env":
		var variable struct{ Name, Value string }
		if holds(&variable) {
			s.env[variable.Name] = variable.Value
			return true
		}
	case "pty-req":
		var terminal ptyRequest
		return holds(&terminal) && s.openPTY(terminal)
	case "window-change":
		var window struct{ Cols, Rows, Width, Height uint32 }
		if holds(&window) && s.pty != nil {
			s.pty.Resize(int(window.Cols), int(window.Rows))
			return true
		}
	case "auth-agent-req@openssh.com":
		return s.forwardKeyAgent()
	case "signal":
		return holds(&text) && s.process != nil && s.process.SignalGroup(unix.SignalNum("SIG"+text.Value))
	case "shell":
		return !s.started && s.run(s.environment().LoginShell())
	case "exec":
		env := s.environment()
		return !s.started && holds(&text) && s.run(env.Command(env["SHELL"], "-c", text.Value))
	case "subsystem":
		return !s.started && holds(&text) && text.Value == "sftp" && s.begin(s.serveFiles)
	}
	return false
}

func (s *session) begin(talk func()) bool {
	s.started, s.pending = true, talk
	return true
}

func (s *session) environment() process.Environment {
	env := s.Env().With(s.env)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keyAgent != "" {
		env["SSH_AUTH_SOCK"] = s.keyAgent
	}
	return env
}

// run takes the result of looking for a command. A failure is told on the
// channel, since a refused request cannot say why.
func (s *session) run(command process.Command, err error) bool {
	var relay func()
	if err == nil {
		relay, err = s.start(command)
	}
	if err != nil {
		return s.begin(func() {
			fmt.Fprintf(s.channel.Stderr(), "yurt: %v\r\n", err)
			s.exit(process.CannotStart)
		})
	}
	go s.process.HangUpOn(s.channel.gone)
	return s.begin(func() {
		relay()
		s.reportExit()
	})
}

func (s *session) start(command process.Command) (relay func(), err error) {
	if s.pty != nil {
		s.process, err = command.StartOn(s.pty)
		return func() {
			// Only typing is activity here: a clock in a status line, or a notice, is not.
			unwatched := s.channel.Channel
			defer s.AddScreen(&screen{to: unwatched.Stderr()})()
			go func() { _, _ = io.Copy(keyboard{s.pty, s.Active}, unwatched) }() // it ends with either side
			s.process.CopyOutput(unwatched, s.pty.File)
		}, err
	}
	piped, err := command.StartPiped()
	if err != nil {
		return nil, err
	}
	s.process = piped.Process
	return func() {
		defer s.Await()()
		piped.RelayToEnd(s.channel, s.channel, s.channel.Stderr())
	}, nil
}

func (s *session) serveFiles() {
	if err := ServeFiles(s.channel, s.Env().Home()); err != nil {
		s.exit(1)
		return
	}
	s.exit(0)
}

func (s *session) reportExit() {
	sig, killed := s.process.KilledBy()
	if !killed {
		s.exit(s.process.Wait())
		return
	}
	s.finish("exit-signal", struct {
		Signal            string
		CoreDumped        bool
		Message, Language string
	}{Signal: strings.TrimPrefix(unix.SignalName(sig), "SIG")})
}

func (s *session) exit(code int) { s.finish("exit-status", struct{ Code uint32 }{uint32(code)}) }

func (s *session) finish(how string, message any) {
	// These fail only if the client has left.
	_, _ = s.channel.SendRequest(how, false, ssh.Marshal(message))
	_ = s.channel.CloseWrite()
	s.channel.Close()
}
