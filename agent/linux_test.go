//go:build linux

package agent_test

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func TestStoppingLeavesNoProcess(t *testing.T) {
	t.Parallel()
	s := newSpace(t).launch("run", "--", "sh", "-c", "trap '' TERM; echo $$ >home/task; sleep 999").ready()
	s.view("main").run("echo $$ >shell", "")
	s.sh(`setsid sh -c 'trap "" HUP TERM; echo $$ >daemon; exec sleep 999' >/dev/null 2>&1 &`)
	s.sh(`sh -c 'echo $$ >orphan; sleep 0.1' >/dev/null 2>&1 &`)
	awaitEnd(t, s.number("orphan")) // a zombie would still count as alive
	pids := map[string]int{"task": s.number("task"), "shell": s.number("shell"), "daemon": s.number("daemon")}
	check(s.agent.Process.Signal(syscall.SIGTERM))
	equal(t, "exit code of a command that had to be killed", s.exitCode(), 137)
	for name, pid := range pids {
		equal(t, name+" is alive", alive(pid), false)
	}
}

func TestStartLeavesOneAgent(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.config.Startup.Text = "echo $PPID >>agents"
	for range 3 {
		check(s.command("start").Run())
	}
	s.ready()
	first := s.number("agents")
	check(syscall.Kill(first, syscall.SIGTERM))
	s.until("another can start", func(protocol.Status) bool {
		check(s.command("start").Run())
		return s.read("agents") != fmt.Sprintln(first)
	})
	var second int
	must(fmt.Sscan(s.read("agents"), new(int), &second))
	equal(t, "agents", s.read("agents"), fmt.Sprintf("%d\n%d\n", first, second))
	check(syscall.Kill(second, syscall.SIGTERM))
}

func TestOnlyTheSpacesOwnPortsAreListed(t *testing.T) {
	s := readySpace(t)
	address := freeAddress()
	stream := s.open(protocol.Request{Kind: protocol.KindExec, Command: []string{must(os.Executable()), "serve", address}})
	s.until("its port is the only one", func(st protocol.Status) bool { return slices.Equal(st.Ports, []int{portIn(address)}) })
	stream.Close()
	s.until("the port is gone", func(st protocol.Status) bool { return len(st.Ports) == 0 })
}

func TestUsageAndActivity(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.env = append(s.env, "NOMAD_MEMORY_LIMIT=512")
	s.config.Startup.Text = "yes >/dev/null &"
	began := s.launch("run").inPhase(protocol.PhaseReady).LastActive
	usage := s.until("a busy CPU is activity", func(st protocol.Status) bool { return st.LastActive.After(began) && st.Usage.CPU > 0 }).Usage
	if usage.CPU > 1.5 || usage.Memory < 1<<20 || usage.MemoryLimit != 512<<20 || usage.Disk <= 0 || usage.Disk > usage.DiskLimit {
		t.Errorf("got %+v for one busy process", usage)
	}
}
