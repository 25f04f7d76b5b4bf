package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// agentOf waits until a space can be reached, and tells its agent's process from any other.
func (u *user) agentOf(t *testing.T, ref string) (agent string) {
	t.Helper()
	await.Until(t, "space "+ref+" answers", func() error {
		result, err := u.Exec(t.Context(), ref, wire.Exec{Command: []string{"/bin/sh", "-c", "echo $NOMAD_ALLOC_ID $PPID"}})
		agent = result.Stdout
		return err
	})
	return agent
}

func (u *user) wantAgent(t *testing.T, ref, want string) {
	t.Helper()
	if got := u.agentOf(t, ref); got != want {
		t.Errorf("space %s was restarted: its agent is %q, and was %q", ref, got, want)
	}
	u.Await(t, ref, wire.Running, "")
}

// restoreAfresh kills the server, and starts another at its address with nothing but a backup.
func (s *yurtServer) restoreAfresh(t *testing.T, args ...string) {
	t.Helper()
	s.Signal(t, syscall.SIGKILL)
	check(t, os.RemoveAll(s.DataDir))
	if s.Database != "" {
		s.Database = pgtest.URL(t)
	}
	wantText(t, s.AdminCommand(t, append([]string{"restore"}, args...)...), "Restored")
	s.Start(t)
}

// upgrade starts the stopped server from another folder, beside an agent that differs by a suffix.
func (s *yurtServer) upgrade(t *testing.T, suffix string) {
	t.Helper()
	dir := must(os.MkdirTemp(scratch, "release"))(t)
	for _, program := range []string{"yurt", "nomad"} {
		check(t, os.Link(filepath.Join(scratch, program), filepath.Join(dir, program)))
	}
	agent := append(must(os.ReadFile(filepath.Join(scratch, "yurt-agent")))(t), suffix...)
	syscall.ForkLock.RLock() // a program cannot run while another test's child has it open for writing
	err := os.WriteFile(filepath.Join(dir, "yurt-agent"), agent, 0o755)
	syscall.ForkLock.RUnlock()
	check(t, err)

	log := must(os.OpenFile(filepath.Join(s.home, "server.log"), os.O_APPEND|os.O_WRONLY, 0))(t)
	defer log.Close()
	s.process = s.command(slices.Concat([]string{"server", "--listen", strings.TrimPrefix(s.URL, "http://")}, s.options.Flags)...)
	s.process.Path, s.process.Stdout, s.process.Stderr = filepath.Join(dir, "yurt"), log, log
	check(t, s.process.Start())
}

func testUpgrade(t *testing.T, s *yurtServer, space wire.Space) {
	const suffix, agentsEnd = "the next release", "tail -c 16 /proc/$PPID/exe"
	me, agent := s.Admin, s.Admin.agentOf(t, space.ID)
	s.Signal(t, syscall.SIGTERM)
	s.upgrade(t, suffix)
	me.wantAgent(t, space.ID, agent)
	if me.Sh(t, space.ID, agentsEnd) == suffix {
		t.Error("the running agent is the new one")
	}
	must(me.Restart(t.Context(), space.ID, client.UntilSettled))(t)
	wantText(t, me.Sh(t, space.ID, agentsEnd), suffix)
}

func TestSpacesRunOnThroughARestoreAndAnUpgrade(t *testing.T) {
	t.Parallel()
	s, _ := startOnCluster(t, nomadtest.Options{})
	ctx, me := t.Context(), s.Admin
	check(t, me.SetSecret(ctx, true, "api_key", "only in the backup"))
	plain, secretive := me.NewTemplate(t, homeByPath), me.NewTemplate(t, rawTemplate("", "env {\nHOME = \"/\"\nKEY = secret.api_key\n}"))
	must(me.Grant(ctx, secretive, "api_key", wire.ForTasks))(t)
	steady := me.NewSpace(t, plain)
	unstarted := must(me.Create(ctx, wire.NewSpace{Name: "unstarted", Template: secretive, Start: new(false)}, client.UntilSettled))(t)
	t.Cleanup(func() { me.discard(t, unstarted.ID) })
	agent, hostKey := me.agentOf(t, steady.ID), must(me.HostKey(ctx, steady.ID))(t)

	backup := filepath.Join(t.TempDir(), "yurt.tar.gz")
	wantText(t, s.AdminCommand(t, "backup", backup), backup)
	wantExit(t, s.command("admin", "restore", backup), 1, "not empty")
	s.restoreAfresh(t, backup)
	_, err := me.Me(ctx)
	wantRefusal(t, err, 401) // the backup cannot know whether the token was revoked since
	me.Token = s.AdminCommand(t, "token")

	me.wantAgent(t, steady.ID, agent)
	wantText(t, must(me.HostKey(ctx, steady.ID))(t), hostKey)
	must(me.Start(ctx, unstarted.ID, client.UntilSettled))(t)
	wantText(t, me.Sh(t, unstarted.ID, "echo $KEY"), "only in the backup")
	me.AwaitFindings(t)
	testUpgrade(t, s, steady)
}

func TestLocalModeIsRestoredUpgradedAndMoved(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	options := localMode("raw_exec")
	options.Database = onSQLite
	s, url := startServer(t, options), pgtest.URL(t)
	me, backup := s.Admin, filepath.Join(t.TempDir(), "yurt.tar.gz")
	withoutWarmShell(t, s)
	space := me.NewSpace(t, "shell")
	me.Sh(t, space.ID, "echo precious > note")
	agent := me.agentOf(t, space.ID)

	s.AdminCommand(t, "backup", backup)
	s.Signal(t, syscall.SIGKILL)
	for _, lost := range append(must(filepath.Glob(s.DataDir+"/yurt.db*"))(t), s.DataDir+"/secret.key") {
		check(t, os.Remove(lost))
	}
	s.AdminCommand(t, "restore", backup, "--keep-tokens")
	s.Start(t)
	me.wantAgent(t, space.ID, agent)

	wantExit(t, s.command("admin", "move-database", "--to", url), 1, "stop it first")
	s.Signal(t, syscall.SIGTERM)
	wantText(t, s.AdminCommand(t, "move-database", "--to", url), "Moved and checked")
	wantExit(t, s.command("server", "--listen", "127.0.0.1:0", "--local"), 1, "moved to PostgreSQL", "--database")
	s.Database = url
	s.Start(t)
	me.wantAgent(t, space.ID, agent)

	testUpgrade(t, s, space)
	wantText(t, me.Sh(t, space.ID, "cat note"), "precious")
}
