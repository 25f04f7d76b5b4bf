package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// installed is the first admin of a server, who has the same copy of yurt as their CLI.
type installed struct {
	*user
	program string
	env     []string
}

func clusterForSpaces(t *testing.T, options nomadtest.Options) *nomadtest.Cluster {
	policy := must(exec.Command(yurtProgram(t), "admin", "nomad-policy", "--namespace", nomadtest.SpacesNamespace).Output())(t)
	return nomadtest.StartCluster(t, string(policy), options)
}

// startInstalled runs a server from any copy of yurt, at whichever URL it announces.
func startInstalled(t *testing.T, program string, options serverOptions) *installed {
	t.Helper()
	s := newServer(t, options)
	log := must(os.OpenFile(filepath.Join(s.home, "server.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644))(t)
	defer log.Close()
	s.process = s.command(append([]string{"server", "--listen", "127.0.0.1:0"}, options.Flags...)...)
	s.process.Path, s.process.Stdout, s.process.Stderr = program, log, log
	check(t, s.process.Start())
	t.Cleanup(func() {
		if err := s.close(); err != nil || t.Failed() {
			t.Errorf("error at shutdown: %v; the server's output:\n%s", err, s.Output())
		}
	})
	s.URL = awaitOutput(t, s, announcedURL.String())
	s.Admin = &user{Client: &client.Client{URL: s.URL, Token: s.AdminCommand(t, "token")}, Name: "admin", server: s}
	return &installed{user: s.Admin, program: program}
}

func (i *installed) Command(t testing.TB, args ...string) *exec.Cmd {
	cmd := i.user.Command(t, args...)
	cmd.Path, cmd.Dir, cmd.Env = i.program, "/", append(cmd.Env, i.env...)
	return cmd
}

func (i *installed) CLI(t testing.TB, args ...string) string {
	t.Helper()
	return wantExit(t, i.Command(t, args...), 0).Stdout
}

// mainJob does from the command line what Yurt is for.
func (i *installed) mainJob(t *testing.T) {
	t.Helper()
	i.CLI(t, "template", "import", "plain", folderOf(t, "main.hcl", rawTemplate(`yurt { startup = "echo up and about" }`, "")))
	i.CLI(t, "create", "first", "--template", "plain")
	wantOutput(t, i.Command(t, "exec", "first", "--", "echo", "hello"), "hello\n")
	i.CLI(t, "stop", "first")
	wantExit(t, i.Command(t, "exec", "first", "--", "true"), 255, "stopped")
	i.CLI(t, "start", "first")
	wantExit(t, i.Command(t, "exec", "first", "--", "sh", "-c", "exit 3"), 3)
	await.Until(t, "the log has the script's output", func() error {
		if log := i.CLI(t, "logs", "first"); !strings.Contains(log, "up and about") {
			return fmt.Errorf("it has %q", log)
		}
		return nil
	})
	i.CLI(t, "delete", "first", "--yes")
	wantOutput(t, i.Command(t, "list", "--json"), "[]\n")
}

// runIn runs a program that must succeed, with more variables than the test's own.
func runIn(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return wantExit(t, cmd, 0).Stdout
}
