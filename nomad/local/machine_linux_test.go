package local_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// rerun runs one test of this program in a process with other rights or namespaces.
func rerun(t *testing.T, program, test string, attr *syscall.SysProcAttr, env ...string) {
	t.Helper()
	cmd := exec.Command(program, "-test.v", "-test.parallel=2", "-test.run=^"+test+"$")
	cmd.Env, cmd.SysProcAttr = append([]string{"CI=true"}, env...), attr
	if attr.Credential != nil {
		cmd.Dir = "/" // another user may not reach the checkout
	}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+test) {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWithoutRoot(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	dir, err := os.MkdirTemp("", "programs")
	check(t, err)
	defer os.RemoveAll(dir)
	self := nomadtest.PluginCommand(t)[0]
	check(t, exec.Command("install", "-m755", self, needs.Program(t, "nomad"), dir).Run())
	check(t, os.Chmod(dir, 0o755))
	rerun(t, filepath.Join(dir, filepath.Base(self)), "TestRawExecForm",
		&syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}},
		"PATH="+dir+":/usr/bin:/bin", "YURT_TEST_SECRET=leaked")
}

// TestOwnNetwork builds its bridges in namespaces of its own, leaving the machine's network alone.
func TestOwnNetwork(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	if os.Getenv("YURT_TEST_UNSHARED") == "" {
		rerun(t, nomadtest.PluginCommand(t)[0], t.Name(), &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS},
			"YURT_TEST_UNSHARED=1", "CNI_PATH="+nomadtest.Tool(t, "cni"), "PATH="+filepath.Dir(nomadtest.Tool(t, "iptables"))+":"+os.Getenv("PATH"))
		return
	}
	check(t, exec.Command(nomadtest.Tool(t, "busybox"), "ip", "link", "set", "lo", "up").Run())
	for _, dir := range []string{"/run", "/var/lib"} { // where CNI keeps its records
		check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, ""))
	}
	outside, err := os.Readlink("/proc/self/ns/net")
	check(t, err)
	for _, driver := range []string{local.Exec, local.Docker} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			opts := options(t, driver)
			if driver == local.Docker {
				opts.Docker = nomadtest.StartDocker(t, "--bridge=").Endpoint
			}
			node := start(t, opts)
			if !node.Form.OwnNetwork {
				t.Fatal("OwnNetwork is false")
			}
			dev := runSpace(t, node, "dev", makeHome(t, node), `network = "bridge"`)
			dev.want(t, `test "$(readlink /proc/self/ns/net)" != "`+outside+`" && grep -c eth0 /proc/net/dev`, "1")
			seesAgent(t, node, dev)
		})
	}
}
