//go:build unix

package agent_test

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func randomText(size int64) string {
	return string(must(io.ReadAll(io.LimitReader(rand.Reader, size))))
}

func TestExec(t *testing.T) {
	s := readySpace(t)
	s.write("home/plain", "", 0o644)
	big := randomText(8 << 20)
	for rule, tc := range map[string]struct {
		command []string
		stdin   string
		want    result
	}{
		"streams stay apart":            {[]string{"sh", "-c", "echo out; echo err >&2; exit 3"}, "", result{3, "out\n", "err\n"}},
		"every byte, then end of input": {[]string{"cat"}, big, result{0, big, ""}},
		"input need not be read":        {[]string{"echo", "hi"}, big, result{0, "hi\n", ""}},
		"arguments are not expanded":    {[]string{"echo", "$HOME *"}, "", result{0, "$HOME *\n", ""}},
		"a signal is 128 plus":          {[]string{"sh", "-c", "kill -9 $$"}, "", result{137, "", ""}},
		"a daemon does not hold it up":  {[]string{"sh", "-c", "sleep 999 & echo left"}, "", result{0, "left\n", ""}},
		"a missing command":             {[]string{"nonesuch"}, "", result{127, "", "yurt: nonesuch: command not found\n"}},
		"a plain file":                  {[]string{"./plain"}, "", result{127, "", "yurt: " + s.home + "/plain is not executable\n"}},
		"no command":                    {nil, "", result{127, "", "yurt: no command was given\n"}},
	} {
		equal(t, rule, s.exec(strings.NewReader(tc.stdin), tc.command...), tc.want)
	}
}

func TestExecIsHungUpWhenItsClientLeaves(t *testing.T) {
	s := readySpace(t)
	for name, before := range map[string]func(protocol.Stream){
		"open":  func(protocol.Stream) {},
		"ended": func(stream protocol.Stream) { check(stream.CloseWrite()) },
		"full":  func(stream protocol.Stream) { must(stream.Write(make([]byte, 200<<10))) },
	} {
		stream := s.open(protocol.Request{Kind: protocol.KindExec, Command: []string{"sh", "-c", "sleep 999 & echo $! >" + name + "; wait"}})
		child := s.number(name)
		before(stream)
		stream.Close()
		awaitEnd(t, child)
	}
}

func TestExecReportsALostConnection(t *testing.T) {
	s := readySpace(t)
	stream := s.open(protocol.Request{Kind: protocol.KindExec, Command: []string{"sleep", "999"}})
	s.reconnect()
	if code, err := protocol.Exec(stream, nil, io.Discard, io.Discard); err == nil {
		t.Errorf("got exit code %d, want an error", code)
	}
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	const awkward = "a \"b\" 'c'\n${d} \\ é"
	s := newSpace(t)
	s.env = append(s.env, "FROM_TASK=task", "BOTH=task")
	s.config.Env = map[string]string{"BOTH": awkward}
	s.launch("run").ready()
	equal(t, "variables and folder", s.sh(`printf %s "$FROM_TASK|$BOTH|$PWD"`), "task|"+awkward+"|"+s.home)

	s.reconfigure(func(c *protocol.Config) { c.Env, c.Shell = map[string]string{"BOTH": "newer"}, "nonesuch" })
	s.until("a new configuration applies", func(protocol.Status) bool { return s.sh(`test -x "$SHELL" && echo "$BOTH"`) == "newer\n" })
}

func TestABareEnvironmentGetsWorkingDefaults(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.env = append(s.env, "PATH=", "HOME=/nonexistent", "SHELL=/bin/false")
	s.config.Shell = ""
	s.launch("run").ready()
	got := s.sh(`test -d "$HOME" && test -n "$USER" && "$SHELL" -c 'echo $TERM $LANG'`)
	equal(t, "defaults", got, "xterm-256color C.UTF-8\n")
}
