//go:build unix

package agent_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

type viewer struct {
	*protocol.Terminal
	t      testing.TB
	screen buffer
	exit   chan int
}

func terminalRequest(name string) protocol.Request {
	return protocol.Request{Kind: protocol.KindTerminal, Terminal: name, Cols: 100, Rows: 30}
}

func (s *space) view(name string) *viewer {
	v := &viewer{Terminal: protocol.NewTerminal(s.open(terminalRequest(name))), t: s.t, exit: make(chan int, 1)}
	go func() {
		code, _ := v.Wait(&v.screen)
		v.exit <- code
	}()
	return v
}

// run types a line and waits for output that its echo cannot be taken for.
func (v *viewer) run(line, want string) {
	v.t.Helper()
	must(io.WriteString(v, line+"\n"))
	v.screen.await(v.t, want)
}

func (s *space) hasTerminals(names ...string) {
	s.t.Helper()
	s.until("the terminals are listed", func(st protocol.Status) bool { return slices.Equal(st.Terminals, names) })
}

func TestTerminalIsALoginShell(t *testing.T) {
	s := readySpace(t)
	s.write("home/.bash_profile", "PATH=/usr/bin:/bin\n", 0o644)
	s.reconfigure(func(c *protocol.Config) { c.Env = map[string]string{"PATH": "/image/a:/image/b:/usr/bin:/bin"} })
	s.until("PATH is set", func(protocol.Status) bool { return strings.HasPrefix(s.sh("echo $PATH"), "/image") })
	v := s.view("")
	v.run("echo $0 $(stty size) $PWD", "-bash 30 100 "+s.home)
	v.run("echo =$PATH=", "=/image/a:/image/b:/usr/bin:/bin=")
	check(v.Resize(120, 40))
	v.run("stty size", "40 120")
	s.hasTerminals("main")
	v.run("exit 7", "")
	equal(t, "exit code", <-v.exit, 7)
	s.hasTerminals()
}

func TestTerminalsOutliveTheConnection(t *testing.T) {
	s := readySpace(t)
	s.view("one").run("mark=first; echo was-$mark", "was-first")
	s.view("two").run("echo $$ >pid; echo other-$mark-", "other--")
	s.renewToken("second")
	s.reconnect()
	s.hasTerminals("one", "two")

	a, b := s.view("one"), s.view("one")
	a.screen.await(t, "was-first")
	a.run("echo is-$mark", "is-first")
	b.screen.await(t, "is-first")

	s.open(protocol.Request{Kind: protocol.KindCloseTerminal, Terminal: "two"})
	awaitEnd(t, s.number("pid"))
	s.hasTerminals("one")
}

func TestAFloodWithAStalledViewerHoldsNothingUp(t *testing.T) {
	s := readySpace(t)
	stalled := protocol.NewTerminal(s.open(terminalRequest("main")))
	check(stalled.Ack(0))
	must(io.WriteString(stalled, "seq 2000000; echo 1 >flooded; sh -c 'echo $$ >pid; exec yes'\n"))
	s.number("flooded")
	flood := s.number("pid")
	equal(t, "another stream", s.sh("echo fine"), "fine\n")
	must(io.WriteString(stalled, "\x03"))
	awaitEnd(t, flood)

	late := s.view("main")
	late.run("echo after-$((1+1)); exit", "after-2")
	var seen buffer
	must(stalled.Wait(&seen))
	contains(t, "the stalled viewer catches up", seen.String()[len(seen.String())-200:], "after-2")
	if size := max(len(seen.String()), len(late.screen.String())); size > 512<<10 {
		t.Errorf("a viewer was sent %d bytes of the flood, want a bounded replay", size)
	}
}

func TestAViewerThatKeepsUpMissesNothing(t *testing.T) {
	v := readySpace(t).view("main")
	v.run("seq -f 'n%g' 200000; echo end-$?", "end-0")
	equal(t, "lines", strings.Count(v.screen.String(), "\nn"), 200000-1+strings.Count(v.screen.String(), "\nn1\r"))
}

func TestAFullScreenProgramRedrawsWhenItsReplayIsIncomplete(t *testing.T) {
	s := readySpace(t)
	s.write("home/program", `trap 'echo redrawn' WINCH; printf '\033[?1049h'; seq 100000; echo painted; while :; do sleep 0.05; done`, 0o644)
	s.view("main").run("sh program", "painted")
	s.view("main").screen.await(t, "redrawn")
}

func TestTerminalRefusals(t *testing.T) {
	s := readySpace(t)
	s.reconfigure(func(c *protocol.Config) { c.Shell = "cat" })
	refusal := func(request protocol.Request) string {
		var refused *protocol.RefusedError
		if _, err := s.connection().Open(t.Context(), request); !errors.As(err, &refused) {
			t.Fatalf("opening %+v: got %v, want a refusal", request, err)
		}
		return refused.Reason
	}
	contains(t, "a bad name", refusal(terminalRequest("<b>")), "a terminal's name is")
	contains(t, "an unknown kind", refusal(protocol.Request{Kind: "x11"}), `does not know "x11"`)
	for i := range protocol.MaxTerminals {
		s.open(terminalRequest(fmt.Sprint(i)))
	}
	contains(t, "one too many", refusal(terminalRequest("more")), "limit of 32 terminals")
}
