//go:build unix

package agent_test

import (
	"io"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func init() {
	helpers["serve"] = func(args []string) { check(http.ListenAndServe(args[0], http.FileServer(http.Dir(".")))) }
}

func portIn(address string) int { return int(netip.MustParseAddrPort(address).Port()) }

func (s *space) scriptLog() string {
	return string(must(io.ReadAll(s.open(protocol.Request{Kind: protocol.KindScriptLog}))))
}

func TestScriptsRunOnceAndStreamLive(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.config.Startup.Text = "echo up >>runs; echo waiting; until test -e go; do sleep 0.02; done; echo finished >&2"
	s.config.Shutdown.Text = "echo down >>runs"
	s.launch("run").inPhase(protocol.PhaseStarting)
	var live buffer
	stream := s.open(protocol.Request{Kind: protocol.KindScriptLog, Follow: true})
	go func() { _, _ = io.Copy(&live, stream) }()
	live.await(t, "waiting\n")
	s.sh("touch go")
	live.await(t, "waiting\nfinished\n")
	s.output.await(t, "waiting\nfinished\n")
	s.ready().reconnect()
	for range 2 {
		s.reconfigure(func(c *protocol.Config) { c.Stopping = true })
		equal(t, "problem", s.inPhase(protocol.PhaseStopped).ShutdownProblem, "")
	}
	equal(t, "runs", s.read("runs"), "up\ndown\n")
}

func TestStartupOutcomes(t *testing.T) {
	t.Parallel()
	for rule, tc := range map[string]struct {
		script       protocol.Script
		problem, log string
	}{
		"a failure":       {protocol.Script{Text: "echo why; exit 4"}, "the start-up script failed: exit code 4", "why\n"},
		"a time limit":    {protocol.Script{Text: "sleep 999", Timeout: 50 * time.Millisecond}, "the start-up script failed: it ran past its limit of 50ms", "limit"},
		"#! and CRLF":     {protocol.Script{Text: "#!/usr/bin/env cat\r\nnot shell\r\n"}, "", "not shell\n"},
		"a flood, capped": {protocol.Script{Text: "seq 500000"}, "", "bytes of output were not kept"},
	} {
		s := newSpace(t)
		s.config.Startup = tc.script
		equal(t, rule, s.launch("run").inPhase(protocol.PhaseReady).Problem, tc.problem)
		contains(t, rule, s.scriptLog(), tc.log)
	}
}

func TestStoppingInterruptsTheStartupScript(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.config.Startup.Text = "sleep 999 & echo $! >pid; wait"
	s.launch("run").inPhase(protocol.PhaseStarting)
	child := s.number("pid")
	s.reconfigure(func(c *protocol.Config) { c.Stopping = true })
	equal(t, "problem", s.inPhase(protocol.PhaseStopped).Problem, "")
	awaitEnd(t, child)
}

func TestDotfiles(t *testing.T) {
	t.Parallel()
	needs.Program(t, "git")
	withRepository := func(files map[string]string) *space {
		s := newSpace(t)
		for name, text := range files {
			s.write("repo/"+name, text, 0o644)
		}
		equal(t, "making the repository", s.local("cd repo; git init -q -b main; git add .; git -c user.name=a -c user.email=a@example.com commit -qm one"), result{})
		s.config.Dotfiles = s.dir + "/repo"
		return s
	}
	problemOfAStart := func(s *space) string {
		problem := s.launch("run").inPhase(protocol.PhaseReady).DotfilesProblem
		check(s.agent.Process.Signal(syscall.SIGTERM))
		s.exitCode()
		s.forgetAgent()
		return problem
	}

	s := withRepository(map[string]string{".vimrc": "theirs", ".bash_profile": "theirs", ".config/tool": "theirs", "README": "no"})
	s.write("home/.config/other", "mine", 0o644)
	equal(t, "problem", problemOfAStart(s), "")
	equal(t, "links", strings.Join([]string{s.read(".vimrc"), s.read(".config/tool"), s.read(".config/other"), s.read("README")}, ","), "theirs,theirs,mine,")
	contains(t, "an existing file", s.read(".bash_profile"), "PS1")

	s = withRepository(map[string]string{"install.sh": "echo ran >>~/runs; test $(wc -l <~/runs) = 2"})
	equal(t, "a failed install", problemOfAStart(s), "installing the dotfiles failed: install.sh: exit code 1")
	equal(t, "is tried again, then never", problemOfAStart(s)+problemOfAStart(s)+s.read("runs"), "ran\nran\n")

	s = withRepository(map[string]string{"install.sh": "exit 1"})
	contains(t, "a broken script", problemOfAStart(s), "exit code 1")
	equal(t, "is mended", s.local("cd repo; echo 'echo mended >~/runs' >install.sh; git -c user.name=a -c user.email=a@example.com commit -qam two"), result{})
	equal(t, "and the mend is fetched", problemOfAStart(s)+s.read("runs"), "mended\n")

	s = newSpace(t)
	s.config.Dotfiles = s.dir + "/missing"
	contains(t, "a missing repository", problemOfAStart(s), "git clone: exit code 128")
}

func TestAnAppIsCheckedRestartedAndRemoved(t *testing.T) {
	t.Parallel()
	s, address := newSpace(t), freeAddress()
	command := "echo serving; echo $$ >pid; exec " + must(os.Executable()) + " serve " + address
	s.config.Apps = []protocol.App{{Name: "web", Port: portIn(address), Health: "/ok", Command: command}}
	is := func(state protocol.AppState) {
		t.Helper()
		s.until("the app is "+string(state), func(st protocol.Status) bool { return st.Apps["web"] == state })
	}
	s.launch("run")
	is(protocol.AppStarting)
	s.sh("touch ok")
	is(protocol.AppHealthy)
	s.reconnect()
	equal(t, "the log of an app that ran on", s.scriptLog(), "serving\n")
	s.sh("rm ok")
	is(protocol.AppUnhealthy)
	s.sh("kill $(cat pid); touch ok")
	s.output.await(t, "again in 250ms\nserving\n")
	is(protocol.AppHealthy)
	s.reconfigure(func(c *protocol.Config) { c.Apps = nil })
	is("")
	awaitEnd(t, s.number("pid"))
}
