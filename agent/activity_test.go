//go:build unix

package agent_test

import (
	"io"
	"os"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func TestOnlyAPersonIsUse(t *testing.T) {
	t.Parallel()
	s, address := newSpace(t), freeAddress()
	s.write("home/ok", "", 0o644)
	s.write("home/.bash_profile", "while sleep 0.1; do echo tick; done &\n", 0o644)
	s.config.Apps = []protocol.App{{Name: "web", Port: portIn(address), Health: "/ok", Command: "exec " + must(os.Executable()) + " serve " + address}}
	s.launch("run").ready()

	v := s.view("")
	v.screen.await(t, "tick")
	check(v.Resize(90, 20))
	must(s.open(terminalRequest("")).Write([]byte{byte(protocol.FrameAck), 0, 0, 0, 4, 0, 0, 0, 0}))
	must(io.WriteString(v, "\x1b[I\x1b[12;1R\x1b]11;rgb:0000/0000/0000\x1b\\"))

	conn, channels, requests, err := ssh.NewClientConn(s.open(protocol.Request{Kind: protocol.KindSSH}), "space",
		&ssh.ClientConfig{HostKeyCallback: ssh.FixedHostKey(s.hostKey())})
	check(err)
	session := must(ssh.NewClient(conn, channels, requests).NewSession())
	var overSSH buffer
	session.Stdout, session.Stderr = &overSSH, &overSSH
	keys := must(session.StdinPipe())
	check(session.RequestPty("xterm", 24, 80, nil))
	check(session.Shell())
	overSSH.await(t, "tick")
	_, _, err = conn.SendRequest("keepalive@openssh.com", true, nil)
	check(err)

	s.open(protocol.Request{Kind: protocol.KindNotice, Text: "soon\x1b[2J"})
	v.screen.await(t, "\a\r\n[Yurt] soon [2J\r\n")
	overSSH.await(t, "\a\r\n[Yurt] soon [2J\r\n")

	s.view("last") // a report that lists this one is newer than all of the above
	status := s.until("the app is checked", func(st protocol.Status) bool { return st.Apps["web"] == protocol.AppHealthy && len(st.Terminals) == 2 })
	equal(t, "the last use", status.LastUsed.Year() <= 1970, true)
	equal(t, "SSH clients", status.SSHClients, 1)

	must(io.WriteString(keys, "x"))
	s.until("a key is use", func(st protocol.Status) bool { return st.LastUsed.Year() > 1970 })
	conn.Close()
	s.until("the client has left", func(st protocol.Status) bool { return st.SSHClients == 0 })
}
