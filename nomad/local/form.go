package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// The drivers that a form can have, best first.
const (
	Exec    = "exec"
	Docker  = "docker"
	RawExec = "raw_exec"
)

// Image is the Docker form's image: Debian with git, curl and an SSH client.
const Image = "buildpack-deps:trixie-scm"

const (
	execUser   = "nobody" // Nomad wants a user of the host, and every host has this one
	execHome   = "/home/dev"
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// Form is the best kind of workspace that the machine can give.
type Form struct {
	Driver     string
	OwnNetwork bool   // a task can have a bridged network rather than the host's
	User, UID  string // exec: the task's user, who should own the home
	Home       string // where the home volume is mounted; "" under raw_exec, which mounts nothing
	Image      string // docker
}

// machine is what the host offers. A nil error means that the driver can be used.
type machine struct {
	noExec   error
	user     *user.User
	cniPath  string // "" unless Nomad can build a bridge
	iptables string

	noDocker     error
	docker       string
	dockerBridge bool
}

func inspectMachine(docker string) machine {
	var m machine
	if m.noExec = checkExec(); m.noExec == nil {
		m.user, m.noExec = user.Lookup(execUser)
		m.cniPath, m.iptables = findBridgeTools()
	}
	for _, m.docker = range dockerEndpoints(docker) {
		if m.dockerBridge, m.noDocker = askDocker(m.docker); m.noDocker == nil {
			break
		}
	}
	return m
}

func (m machine) form(driver string) (Form, error) {
	switch driver {
	case "":
		return m.form(m.drivers()[0])
	case Exec:
		if m.noExec != nil {
			return Form{}, fmt.Errorf("the exec driver cannot be used: %w", m.noExec)
		}
		return Form{Driver: Exec, OwnNetwork: m.cniPath != "", User: execUser, UID: m.user.Uid, Home: execHome}, nil
	case Docker:
		if m.noDocker != nil {
			return Form{}, fmt.Errorf("the docker driver cannot be used: %w", m.noDocker)
		}
		return Form{Driver: Docker, OwnNetwork: m.dockerBridge, Home: "/root", Image: Image}, nil
	case RawExec:
		return Form{Driver: RawExec}, nil
	}
	return Form{}, fmt.Errorf("unknown driver %q: choose %s, %s or %s", driver, Exec, Docker, RawExec)
}

// drivers lists the usable drivers, best first.
func (m machine) drivers() []string {
	var drivers []string
	if m.noExec == nil {
		drivers = append(drivers, Exec)
	}
	if m.noDocker == nil {
		drivers = append(drivers, Docker)
	}
	return append(drivers, RawExec)
}

func checkExec() error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("it needs root on Linux")
	}
	if !writable("/sys/fs/cgroup") && !writable("/sys/fs/cgroup/memory") {
		return errors.New("cgroups are read-only here, as in an unprivileged container")
	}
	if bin, _ := filepath.EvalSymlinks("/bin"); !strings.HasPrefix(bin, "/usr/") {
		return errors.New("spaces borrow the host's /usr, and this host keeps /bin outside it")
	}
	return nil
}

// findBridgeTools returns the folder of the CNI plugins and the path of iptables, or neither.
func findBridgeTools() (cniPath, iptables string) {
	iptables = firstHolding(os.Getenv("PATH")+":"+systemPath, "iptables")
	cniPath = firstHolding(cmp.Or(os.Getenv("CNI_PATH"), "/opt/cni/bin:/usr/lib/cni:/usr/libexec/cni"),
		"bridge", "firewall", "host-local", "loopback", "portmap")
	if iptables == "" || cniPath == "" {
		return "", ""
	}
	return cniPath, filepath.Join(iptables, "iptables")
}

// firstHolding returns the first folder of a search path that has all the programs.
func firstHolding(searchPath string, programs ...string) string {
folders:
	for _, dir := range filepath.SplitList(searchPath) {
		for _, name := range programs {
			if _, err := programPath(filepath.Join(dir, name)); err != nil || !filepath.IsAbs(dir) {
				continue folders
			}
		}
		return dir
	}
	return ""
}

func dockerEndpoints(chosen string) []string {
	if chosen = cmp.Or(chosen, os.Getenv("DOCKER_HOST")); chosen != "" {
		return []string{chosen}
	}
	return []string{
		os.ExpandEnv("unix://$XDG_RUNTIME_DIR/docker.sock"),  // rootless
		os.ExpandEnv("unix://$HOME/.docker/run/docker.sock"), // Docker Desktop
		"unix:///var/run/docker.sock",
	}
}

// askDocker learns whether a daemon answers, and whether it has its default bridge.
func askDocker(endpoint string) (bridge bool, err error) {
	socket, ok := strings.CutPrefix(endpoint, "unix://")
	if !ok {
		return false, fmt.Errorf("%s is not a unix:// socket, and only a Docker on this machine can mount its folders", endpoint)
	}
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	reply, err := client.Get("http://docker/networks/bridge")
	if err != nil {
		return false, fmt.Errorf("no Docker answers at %s: %w", endpoint, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusNotFound {
		return false, fmt.Errorf("the Docker at %s answers %s", endpoint, reply.Status)
	}
	return reply.StatusCode == http.StatusOK, nil
}
