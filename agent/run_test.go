//go:build unix

package agent_test

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func TestRunWrapsTheTasksCommand(t *testing.T) {
	t.Parallel()
	for rule, tc := range map[string]struct {
		command []string
		code    int
		output  string
	}{
		"streams and exit code pass":   {[]string{"sh", "-c", "cat; exit 5"}, 5, "input"},
		"an artifact beats PATH":       {[]string{"true"}, 0, "artifact\n"},
		"a path from the task's root":  {[]string{"local/true"}, 0, "artifact\n"},
		"a missing command is told of": {[]string{"nonesuch"}, 127, "yurt-agent: nonesuch: command not found\n"},
	} {
		s := newSpace(t)
		s.write("local/true", "#!/bin/sh\necho artifact\n", 0o644)
		cmd := s.command(append([]string{"run", "--"}, tc.command...)...)
		cmd.Stdin = strings.NewReader("input")
		equal(t, rule, result{code: s.launchCommand(cmd).exitCode(), stdout: s.output.String()}, result{code: tc.code, stdout: tc.output})
	}
}

func TestSignalsReachTheCommand(t *testing.T) {
	t.Parallel()
	s := newSpace(t).launch("run", "--", "sh", "-c", `trap 'echo reloaded' HUP; trap 'exit 9' INT; echo up; while :; do sleep 0.05; done`)
	s.output.await(t, "up")
	check(s.agent.Process.Signal(syscall.SIGHUP))
	s.output.await(t, "reloaded")
	check(s.agent.Process.Signal(syscall.SIGINT))
	equal(t, "exit code", s.exitCode(), 9)
}

func TestDialling(t *testing.T) {
	t.Parallel()
	t.Run("a socket with a long path, which appears later", func(t *testing.T) {
		s := newSpace(t)
		socket := filepath.Join(s.dir, strings.Repeat("long", 40), "agent.sock")
		s.env = append(s.env, protocol.EnvURL+"=unix://"+socket)
		s.launch("run")
		short := must(os.MkdirTemp("", "sock"))
		listener := must(net.Listen("unix", short+"/agent.sock"))
		defer listener.Close()
		go func() { _ = http.Serve(listener, s) }()
		check(os.Rename(short, filepath.Dir(socket)))
		s.ready()
	})
	t.Run("TLS with a private root and a prefix", func(t *testing.T) {
		s := newSpace(t)
		server := httptest.NewTLSServer(http.StripPrefix("/yurt", s))
		defer server.Close()
		root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		s.env = append(s.env, protocol.EnvURL+"="+server.URL+"/yurt/", protocol.EnvCA+"="+string(root))
		equal(t, "a command", s.launch("run").ready().sh("echo hi"), "hi\n")
	})
	t.Run("a refusal is logged, and a renewed token is used", func(t *testing.T) {
		s := newSpace(t)
		s.write("secrets/nomad_yurt.jwt", "expired", 0o644)
		s.launch("run").output.await(t, "401: wrong token")
		s.renewToken("fresh")
		s.ready()
	})
	t.Run("a bad URL", func(t *testing.T) {
		s := newSpace(t)
		s.env = append(s.env, protocol.EnvURL+"=yurt")
		equal(t, "exit code", s.launch("start").exitCode(), 1)
		contains(t, "message", s.output.String(), "must start with http://")
	})
}

func TestPort(t *testing.T) {
	s := readySpace(t)
	v4 := echoServer(t, "tcp", "127.0.0.1:0")
	request := protocol.Request{Kind: protocol.KindPort, Port: portOf(v4)}
	echoes(t, "IPv4", s.open(request))
	_, err := protocol.DialStream(t.Context(), s.url(protocol.Request{Kind: protocol.KindPort, Port: needs.VacantAddress().Port}), nil)
	contains(t, "a closed port", fmt.Sprint(err), "502: nothing in the space listens on port")
	t.Run("IPv6", func(t *testing.T) {
		probe, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skip("this machine has no IPv6 loopback")
		}
		probe.Close()
		echoes(t, "IPv6", s.open(protocol.Request{Kind: protocol.KindPort, Port: portOf(echoServer(t, "tcp", "[::1]:0"))}))
	})
}

func TestStalledStreamsHoldUpNoOther(t *testing.T) {
	s := readySpace(t)
	for i := range 8 {
		s.open(protocol.Request{Kind: protocol.KindExec, Command: []string{"sh", "-c", fmt.Sprintf("echo $$ >%d; exec yes", i)}})
		s.number(fmt.Sprint(i))
	}
	echoes(t, "a port", s.open(protocol.Request{Kind: protocol.KindPort, Port: portOf(echoServer(t, "tcp", "127.0.0.1:0"))}))
}

func TestAForeignOriginIsRefused(t *testing.T) {
	s := readySpace(t)
	_, err := protocol.DialStream(t.Context(), s.url(protocol.Request{Kind: protocol.KindScriptLog}), http.Header{"Origin": {"http://other.example"}})
	contains(t, "the refusal", fmt.Sprint(err), "answered 403")
}
