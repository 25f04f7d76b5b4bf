//go:build unix

package agent_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	keyagent "golang.org/x/crypto/ssh/agent"
	"golang.org/x/net/proxy"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func init() {
	helpers["proxy"] = func(args []string) {
		stream := must(protocol.DialStream(context.Background(), args[0], nil))
		go func() {
			_, _ = io.Copy(stream, os.Stdin)
			_ = stream.CloseWrite()
		}()
		_, _ = io.Copy(os.Stdout, stream)
	}
}

func (s *space) hostKey() ssh.PublicKey {
	return must(ssh.NewPublicKey(ed25519.NewKeyFromSeed(s.config.HostKey).Public()))
}

// sshSpace is reached as the host "space" by OpenSSH with -F config, which checks its key.
func sshSpace(t *testing.T) *space {
	needs.Program(t, "ssh")
	s := readySpace(t)
	known := s.write("known_hosts", "space "+string(ssh.MarshalAuthorizedKey(s.hostKey())), 0o600)
	url := strings.ReplaceAll(s.url(protocol.Request{Kind: protocol.KindSSH}), "%", "%%")
	s.write("config", fmt.Sprintf("ProxyCommand %s proxy '%s'\nUserKnownHostsFile %s\nStrictHostKeyChecking yes\n"+
		"BatchMode yes\nIdentityFile none\nExitOnForwardFailure yes\nLogLevel ERROR\n", must(os.Executable()), url, known), 0o600)
	return s
}

func (s *space) client(script string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "GORACE=atexit_sleep_ms=0", "GIT_SSH_COMMAND=ssh -F " + s.dir + "/config"}
	return cmd
}

// local runs a script on the user's side.
func (s *space) local(script string) result {
	var stdout, stderr strings.Builder
	cmd := s.client(script)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // the result tells
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func TestOpenSSH(t *testing.T) {
	s := sshSpace(t)
	needs.Program(t, "rsync")
	needs.Program(t, "git")
	s.write("tree/sub/big", randomText(3<<20), 0o750)
	const ssh = "ssh -F config "
	for rule, tc := range map[string]struct {
		script string
		want   result
	}{
		"streams and exit code":   {ssh + "space 'pwd; echo err >&2; exit 3'", result{3, s.home + "\n", "err\n"}},
		"input ends":              {ssh + "space cat <tree/sub/big | cmp - tree/sub/big", result{}},
		"a signal":                {ssh + "space 'kill -9 $$'", result{code: 255}},
		"background output":       {ssh + "space '(sleep 0.5; echo late) &'", result{stdout: "late\n"}},
		"variables":               {ssh + "-o SetEnv=A=b space 'echo $A'", result{stdout: "b\n"}},
		"a terminal":              {"TERM=vt100 " + ssh + "-tt space 'test $(tty) = $SSH_TTY && echo $TERM'", result{stdout: "vt100\r\n"}},
		"a script as VS Code's":   {"echo 'echo $0' | " + ssh + "-T space", result{stdout: "-bash\n"}},
		"scp both ways":           {"scp -F config -rp tree space:a; scp -F config -rp space:a a; diff -r tree a; test -x a/sub/big", result{}},
		"scp's old protocol":      {"scp -F config -O tree/sub/big space:b; cmp tree/sub/big home/b", result{}},
		"sftp":                    {`printf 'put tree/sub/big c\nrename c d\nln -s d e\nget e f\n' | sftp -F config -b - space >/dev/null; cmp f tree/sub/big; readlink home/e`, result{stdout: "d\n"}},
		"rsync":                   {"rsync -a -e 'ssh -F config' tree/ space:g; diff -r tree home/g", result{}},
		"the user's agent, by -A": {"ssh-keygen -qt ed25519 -N '' -C mine -f key; ssh-agent sh -c 'ssh-add -q key; " + ssh + "-A space ssh-add -L' | cmp - key.pub", result{}},
		"git": {`git init -q --bare -b main home/r; git init -q -b main r; git -C r -c user.name=a -c user.email=a@example.com commit -qm one --allow-empty
			git -C r push -q space:r main; git clone -q space:r r2; git -C r2 log --format=%s`, result{stdout: "one\n"}},
	} {
		equal(t, rule, s.local(tc.script), tc.want)
	}
}

// echoServer answers only after its input has ended, so it needs a half-close.
func echoServer(t testing.TB, network, address string) net.Listener {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			text, _ := io.ReadAll(conn)
			_, _ = conn.Write(text)
			conn.Close()
		}
	}()
	return listener
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func echoes(t *testing.T, what string, conn net.Conn) {
	t.Helper()
	defer conn.Close()
	sent := randomText(3 << 20)
	must(io.WriteString(conn, sent))
	check(conn.(protocol.Stream).CloseWrite())
	equal(t, what+" echoes", string(must(io.ReadAll(conn))) == sent, true)
}

func freeAddress() string { return needs.VacantAddress().String() }

func TestOpenSSHForwarding(t *testing.T) {
	s := sshSpace(t)
	sockets := must(os.MkdirTemp("", "fwd")) // short enough for a socket's address
	defer os.RemoveAll(sockets)
	port := echoServer(t, "tcp", "127.0.0.1:0")
	socket := echoServer(t, "unix", filepath.Join(sockets, "echo")).Addr()
	local, remote, socks := freeAddress(), freeAddress(), freeAddress()
	client := s.client(fmt.Sprintf("exec ssh -F config -N -L %s:localhost:%d -R %s:%s -D %s -L %s/l:%s -R %[6]s/r:%[7]s space",
		local, portOf(port), remote, port.Addr(), socks, sockets, socket))
	check(client.Start())
	dial := func(network, address string) (conn net.Conn) {
		await.Until(t, address+" is forwarded", func() (err error) {
			conn, err = net.Dial(network, address)
			return err
		})
		return conn
	}
	echoes(t, "-L", dial("tcp", local))
	echoes(t, "-R", dial("tcp", remote))
	echoes(t, "-L to a socket", dial("unix", sockets+"/l"))
	echoes(t, "-R from a socket", dial("unix", sockets+"/r"))
	echoes(t, "-D", must(must(proxy.SOCKS5("tcp", socks, nil, nil)).Dial("tcp", port.Addr().String())))

	check(client.Process.Kill())
	_ = client.Wait()
	s.until("the forwarded socket is removed", func(protocol.Status) bool {
		_, err := os.Stat(sockets + "/r")
		return os.IsNotExist(err)
	})
}

// OpenSSH's client cannot send these on demand.
func TestSSHSignalsModesResizeAndHangUp(t *testing.T) {
	s := readySpace(t)
	config := &ssh.ClientConfig{HostKeyCallback: ssh.FixedHostKey(s.hostKey())}
	conn, channels, requests, err := ssh.NewClientConn(s.open(protocol.Request{Kind: protocol.KindSSH}), "space", config)
	check(err)
	client := ssh.NewClient(conn, channels, requests)

	signalled := must(client.NewSession())
	check(signalled.Start("sleep 999"))
	check(signalled.Signal(ssh.SIGTERM))
	contains(t, "the exit", fmt.Sprint(signalled.Wait()), "signal TERM")

	var screen buffer
	shell := must(client.NewSession())
	shell.Stdout = &screen
	check(shell.RequestPty("xterm", 24, 80, ssh.TerminalModes{ssh.ECHO: 0}))
	check(shell.Start("echo $$ >pid; while sleep 0.05; do stty -a; stty size; done"))
	check(shell.WindowChange(50, 132))
	screen.await(t, "50 132")
	screen.await(t, "-echo ")
	client.Close()
	awaitEnd(t, s.number("pid"))
}

func TestFiles(t *testing.T) {
	s := readySpace(t)
	stream := s.open(protocol.Request{Kind: protocol.KindFiles})
	files := must(sftp.NewClientPipe(stream, stream))
	defer files.Close()
	sent := randomText(1 << 20)
	must(io.WriteString(must(files.Create("up")), sent))
	equal(t, "the upload is in the home folder", s.read("up") == sent, true)
	equal(t, "the download is whole", string(must(io.ReadAll(must(files.Open("up"))))) == sent, true)
}

func TestTheGitKeyStaysOnTheServer(t *testing.T) {
	t.Parallel()
	needs.Program(t, "ssh-add")
	s, keys := newSpace(t), keyagent.NewKeyring()
	check(keys.Add(keyagent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(make([]byte, 32)), Comment: "git-key"}))
	s.serveKeyAgent = func(stream protocol.Stream) { _ = keyagent.ServeAgent(keys, stream) }
	s.launch("run").ready().reconnect()
	contains(t, "a key that can sign", s.sh("ssh-add -L >k.pub && ssh-add -T k.pub && cat k.pub"), "git-key")
}
