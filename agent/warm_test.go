//go:build unix

package agent_test

import (
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func TestAWarmAgentServesOnlyItsOwner(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.config.Unowned, s.config.PrepareEnv = true, map[string]string{"WHO": "nobody"}
	s.config.Prepare.Text, s.config.Startup.Text = "echo prepare $WHO >>log", "echo startup $WHO >>log"
	if status := s.launch("run").inPhase(protocol.PhaseWarm); !status.Prepared || s.read("log") != "prepare nobody\n" {
		t.Fatalf("it reports %+v, and the scripts wrote %q", status, s.read("log"))
	}

	early := make(chan string)
	go func() { early <- s.sh("echo $WHO") }()
	s.reconfigure(func(c *protocol.Config) { c.Unowned, c.Env = false, map[string]string{"WHO": "ana"} })
	if who := <-early; who != "ana\n" {
		t.Errorf("a command that came with the claim ran for %q", who)
	}
	s.ready()

	// A configuration from before the claim can arrive after it.
	s.reconfigure(func(c *protocol.Config) { c.Unowned, c.Env = true, nil })
	s.reconnect()
	if got := s.ready().sh("echo $WHO; cat log"); got != "ana\nprepare nobody\nstartup ana\n" {
		t.Errorf("got %q", got)
	}
}

func TestARestartedAgentKnowsThatItsSpaceHadAnOwner(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.launch("run").ready()
	check(s.agent.Process.Signal(syscall.SIGKILL))
	s.exitCode()
	s.forgetAgent()
	s.config.Unowned = true
	if status := s.launch("run").inPhase(protocol.PhaseStarting); !status.Prepared {
		t.Errorf("it reports %+v", status)
	}
}
