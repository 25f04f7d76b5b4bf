package e2e

import (
	"crypto/ed25519"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/net/proxy"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// keyAgent serves an SSH agent whose one key has the comment "my-key", and returns the variable that names it.
func keyAgent(t *testing.T) string {
	keys := agent.NewKeyring()
	check(t, keys.Add(agent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), Comment: "my-key"}))
	listener := must(net.Listen("unix", filepath.Join(scratch, unique("agent"))))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_ = agent.ServeAgent(keys, conn)
			}()
		}
	}()
	return "SSH_AUTH_SOCK=" + listener.Addr().String()
}

func TestSSHBuiltIn(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space, _ := bareSpace(t, me)
	if got := run(t, withInput(me.Command(t, "ssh", space, "--", "cat; echo oops >&2;", "exit 7"), "in")); got != (outcome{"in", "oops\n", 7}) {
		t.Errorf("a command gave %+v", got)
	}
	wantExit(t, me.Command(t, "ssh", space+"@admin", "--", "kill -TERM $$"), 143)
	wantExit(t, me.Command(t, "ssh", "nowhere"), 255, "nowhere")

	shell := onTerminal(t, me.Command(t, "ssh", space))
	shell.Answer(t, "", "stty size")
	shell.Expect(t, "30 100")
	check(t, pty.Setsize(shell.keyboard, &pty.Winsize{Cols: 120, Rows: 40}))
	shell.Answer(t, "", `until test "$(stty size)" = "40 120"; do sleep 0.02; done; echo asleep-$((1+1)) > sign; tail -f sign`)
	shell.Answer(t, "asleep-2", "\x03")
	shell.Answer(t, "^C", "exit 9")
	if code := shell.Code(); code != 9 {
		t.Errorf("the shell's exit code came as %d", code)
	}

	forwarded := me.Command(t, "ssh", "-A", space, "--", needs.Program(t, "ssh-add"), "-l")
	forwarded.Env = append(forwarded.Env, keyAgent(t))
	wantText(t, wantExit(t, forwarded, 0).Stdout, "my-key")
}

// openSSH returns a way to run programs for someone who has run `yurt login` and `yurt ssh-config`.
// Their home folder has an awkward name, and their own settings would break the connection if they applied.
func openSSH(t *testing.T, u *user) (program func(t *testing.T, name string, args ...string) *exec.Cmd) {
	const hostile = "Port 2222\nHost *\n  HostName %h.invalid\n  ProxyCommand false\n  BatchMode yes\n"
	dir := folderOf(t, "config", hostile)
	config, home := filepath.Join(dir, "config"), filepath.Join(dir, "Ana's 100% home")
	check(t, os.Mkdir(home, 0o700))
	check(t, os.Symlink(yurtProgram(t), filepath.Join(home, "yurt")))
	ssh := needs.Program(t, "ssh") + " -F " + config
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GORACE=atexit_sleep_ms=0", "GIT_SSH_COMMAND=" + ssh, "RSYNC_RSH=" + ssh, keyAgent(t)}
	program = func(t *testing.T, name string, args ...string) *exec.Cmd {
		if name == "ssh" || name == "scp" || name == "sftp" {
			args = append([]string{"-F", config}, args...)
		}
		cmd := exec.CommandContext(t.Context(), needs.Program(t, name), args...)
		cmd.Env = env
		return cmd
	}
	for _, args := range [][]string{{"login", u.URL, "--token", u.Token}, {"ssh-config", "--file", config}} {
		cmd := exec.Command(filepath.Join(home, "yurt"), args...)
		cmd.Env = env
		wantExit(t, cmd, 0)
	}
	return program
}

func TestSSHWithOpenSSH(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space, home := bareSpace(t, me)
	program, host := openSSH(t, me), space+".yurt"

	t.Run("commands", func(t *testing.T) {
		if got := run(t, withInput(program(t, "ssh", host, "cat; echo oops >&2; exit 7"), "in")); got != (outcome{"in", "oops\n", 7}) {
			t.Errorf("a command gave %+v", got)
		}
		wantExit(t, program(t, "ssh", "-v", host, "kill -TERM $$"), 255, "exit-signal")
		wantOutput(t, program(t, "ssh", strings.ToUpper(space)+".admin.yurt", "pwd"), home+"\n")
		if got := wantExit(t, program(t, "ssh", host, "head -c 5000000 /dev/zero"), 0); len(got.Stdout) != 5e6 {
			t.Errorf("%d bytes arrived", len(got.Stdout))
		}
		wantText(t, wantExit(t, program(t, "ssh", "-A", host, "ssh-add -l"), 0).Stdout, "my-key")
		wantExit(t, program(t, "ssh", "nowhere.yurt", "true"), 255, "yurt list")
	})
	t.Run("files", func(t *testing.T) {
		dir, back := folderOf(t, "sub/note", "hello"), t.TempDir()
		wantExit(t, program(t, "scp", "-r", dir, host+":by-scp"), 0)
		wantExit(t, program(t, "rsync", "-a", host+":by-scp/", back), 0)
		wantExit(t, withInput(program(t, "sftp", "-b", "-", host), "get by-scp/sub/note "+back+"/by-sftp\n"), 0)
		if got := contentOf(t, home, "by-scp/sub/note") + contentOf(t, back, "sub/note") + contentOf(t, back, "by-sftp"); got != "hellohellohello" {
			t.Errorf("the three copies hold %q", got)
		}
	})
	t.Run("git", func(t *testing.T) {
		clone := t.TempDir()
		wantExit(t, program(t, "git", "init", "--bare", filepath.Join(home, "repo")), 0)
		wantExit(t, program(t, "git", "clone", host+":repo", clone), 0)
		wantExit(t, program(t, "git", "-C", clone, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "First"), 0)
		wantExit(t, program(t, "git", "-C", clone, "push", "origin", "HEAD:refs/heads/work"), 0)
		wantOutput(t, program(t, "git", "-C", filepath.Join(home, "repo"), "log", "--format=%s", "work"), "First\n")
	})
	t.Run("ports", func(t *testing.T) {
		port, local, socks := serveTCP(t, shout), ownAddress(), ownAddress()
		tunnel := inBackground(t, program(t, "ssh", "-N", "-L", local+":localhost:"+port, "-D", socks, "-R", "0:127.0.0.1:"+port, host))
		tunnel.Expect(t, "Allocated port ")
		wantShout(t, dialPort(t, tunnel.Expect(t, " ")))
		wantShout(t, must(net.Dial("tcp", local))(t))
		wantShout(t, must(must(proxy.SOCKS5("tcp", socks, nil, proxy.Direct))(t).Dial("tcp", "127.0.0.1:"+port))(t))
	})
	t.Run("a name is used again", func(t *testing.T) {
		old := must(me.Space(t.Context(), space))(t)
		must(me.Delete(t.Context(), space, client.UntilSettled))(t)
		fresh := must(me.Create(t.Context(), wire.NewSpace{Name: space, Template: old.Template}, client.NoWait))(t)
		defer me.discard(t, fresh.ID)
		wantOutput(t, program(t, "ssh", host, "echo new"), "new\n")
	})
}
