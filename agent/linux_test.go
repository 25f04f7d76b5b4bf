//go:build linux

package agent_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/internal/needs"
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

// The namespaces are made by hand, and entered as docker exec would.
func TestStartInAReadOnlyContainerWithoutRootOrShell(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s, busybox := newSpace(t), needs.Program(t, "busybox")
	check(os.Chmod(s.dir, 0o755))
	container := exec.Command(needs.Program(t, "unshare"), "--pid", "--mount", "--fork", "sh", "-ec", `
		mkdir proc dev; cp "$0" yurt-agent; cp "$1" busybox; touch dev/null
		read -r pid _ </proc/self/stat; echo $pid >home/init
		mount --bind "$PWD" "$PWD"; cd "$PWD"; mount -t proc proc proc; mount --bind /dev/null dev/null
		mount -o remount,bind,ro "$PWD"; echo made
		exec chroot --userspec=1234:1234 . /busybox sleep 999`, shippedProgram, busybox)
	container.Dir, container.Stdout, container.Stderr = s.dir, &s.output, &s.output
	check(container.Start())
	defer func() {
		_ = syscall.Kill(s.number("init"), syscall.SIGKILL) // the namespace ends with it
		_ = container.Wait()
	}()
	s.output.await(t, "made\n")
	for range 2 {
		start := exec.Command(needs.Program(t, "nsenter"), "--target", fmt.Sprint(s.number("init")), "--pid", "--mount",
			"--root="+fmt.Sprintf("/proc/%d/cwd", s.number("init")), "--wd", "--setuid=1234", "--setgid=1234", "/yurt-agent", "start")
		start.Env = append(slices.Clone(s.env), "NOMAD_SECRETS_DIR=/secrets")
		output, err := start.CombinedOutput()
		equal(t, "starting", fmt.Sprint(err, string(output)), fmt.Sprint(nil, ""))
	}
	processes := s.ready().exec(nil, "/busybox", "ps", "-o", "user,args").stdout
	equal(t, "agents in "+processes, strings.Count(processes, "1234     /yurt-agent detached true"), 1)
}
