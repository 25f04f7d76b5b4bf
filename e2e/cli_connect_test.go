package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// serveTCP handles connections on a free loopback port, which it returns.
func serveTCP(t testing.TB, handle func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// shout answers only once the question has ended, so it needs each direction to end by itself.
func shout(conn net.Conn) {
	question, _ := io.ReadAll(conn)
	_, _ = io.WriteString(conn, strings.ToUpper(string(question)))
}

func wantShout(t testing.TB, conn net.Conn) {
	t.Helper()
	defer conn.Close()
	must(io.WriteString(conn, "hello"))(t)
	check(t, conn.(*net.TCPConn).CloseWrite())
	if answer, err := io.ReadAll(conn); string(answer) != "HELLO" {
		t.Errorf("through %s came %q (%v)", conn.RemoteAddr(), answer, err)
	}
}

func dialPort(t testing.TB, port string) net.Conn {
	t.Helper()
	return must(net.Dial("tcp", "127.0.0.1:"+port))(t)
}

func forwardTo(t testing.TB, u *user, space, port string) (local string) {
	forward := inBackground(t, u.Command(t, "forward", space, "0:"+port))
	forward.Expect(t, "127.0.0.1:")
	return forward.Expect(t, " ->")
}

func reverseTo(t testing.TB, u *user, space, port string) (forward *running, remote string) {
	forward = inBackground(t, u.Command(t, "forward", space, "--reverse", port+":0"))
	forward.Expect(t, space+":")
	return forward, forward.Expect(t, "\n")
}

func TestCLIOutlivesTheServer(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	me, port, gate := s.Admin, serveTCP(t, shout), filepath.Join(t.TempDir(), "gate")
	slow := me.NewTemplate(t, rawTemplate(fmt.Sprintf(`yurt { startup = "until test -e %s; do sleep 0.05; done" }`, gate), ""))
	create := inBackground(t, me.Command(t, "create", "slow", "-t", slow))
	space, _ := bareSpace(t, me)
	me.Await(t, "slow", wire.Starting, "script")
	local := forwardTo(t, me, space, port)
	reverse, remote := reverseTo(t, me, space, port)
	wantShout(t, dialPort(t, local))
	wantShout(t, dialPort(t, remote))
	terminal := onTerminal(t, me.Command(t, "terminal", space, "work"))
	terminal.Answer(t, "\x1bc", "kept=4$((1+1)); echo set-$kept")
	terminal.Expect(t, "set-42")

	me.CLI(t, "rename", space, "renamed") // what reconnects must not go by the name
	s.Signal(t, syscall.SIGKILL)
	create.Expect(t, "Waiting for the server")
	terminal.Expect(t, "Reconnecting")
	early := dialPort(t, local)
	s.Start(t)

	check(t, os.WriteFile(gate, nil, 0o644))
	create.Expect(t, "slow is running")
	wantShout(t, early)
	reverse.Expect(t, space+":"+remote)
	wantShout(t, dialPort(t, remote))
	terminal.Answer(t, "set-42", "echo still-$kept")
	terminal.Answer(t, "still-42", "~.")
	terminal.Expect(t, "Detached")
	again := onTerminal(t, me.Command(t, "terminal", "renamed", "work"))
	again.Answer(t, "still-42", "exit $kept")
	if codes := [3]int{create.Code(), terminal.Code(), again.Code()}; codes != [3]int{0, 0, 42} {
		t.Errorf("create and the two terminals exited with %v", codes)
	}

	// Job defaults reach every space, so they are tried on this server rather than the shared one.
	wantExit(t, withInput(me.Command(t, "job-defaults", "set", "-"), `{"env": {"A": "1", "B": "2"}, "datacenters": ["*"]}`), 0)
	me.CLI(t, "job-defaults", "set", "--env", "A", "--env", "C=3,4")
	wantText(t, me.CLI(t, "job-defaults", "show"), "Datacenters  *\n", "Environment  B=2\n             C=3,4\n")
}

// describeTree lists all that a copy must keep.
func describeTree(t testing.TB, dir string) string {
	t.Helper()
	var list strings.Builder
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		check(t, err)
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			fmt.Fprintf(&list, "%q -> %q\n", name, target)
			return nil
		}
		info := must(entry.Info())(t)
		content, _ := os.ReadFile(filepath.Join(dir, name))
		fmt.Fprintf(&list, "%q %s %d %x\n", name, info.Mode(), info.ModTime().Unix(), sha256.Sum256(content))
		return nil
	}))
	return list.String()
}

func TestCLICopy(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space, home := bareSpace(t, me)
	large := make([]byte, 3<<20+17)
	_, _ = rand.Read(large)
	tree := filepath.Join(folderOf(t, "tree/run.sh", "true", "tree/a b/ü\n:x", "odd", "tree/empty", "", "tree/deep/er/large", string(large),
		"tree/medium", string(large[:300_001])), "tree")
	check(t, os.Chmod(filepath.Join(tree, "run.sh"), 0o750))
	check(t, os.Symlink("../run.sh", filepath.Join(tree, "deep/link")))
	check(t, os.Symlink("/nowhere", filepath.Join(tree, "dangling")))
	for _, name := range []string{"run.sh", "deep"} {
		check(t, os.Chtimes(filepath.Join(tree, name), time.Time{}, time.Unix(1e9, 0)))
	}
	want, back := describeTree(t, tree), t.TempDir()

	me.CLI(t, "cp", tree, space+":")
	me.CLI(t, "cp", space+":~/tree", back)
	me.CLI(t, "cp", space+":tree", space+":twin")
	for _, copied := range []string{filepath.Join(home, "tree"), filepath.Join(back, "tree"), filepath.Join(home, "twin")} {
		if got := describeTree(t, copied); got != want {
			t.Errorf("%s holds\n%s\nwant\n%s", copied, got, want)
		}
	}

	me.CLI(t, "cp", filepath.Join(tree, "run.sh"), space+":tree/empty")
	if got := contentOf(t, home, "tree/empty"); got != "true" {
		t.Errorf("the replaced file holds %q", got)
	}
	wantExit(t, me.Command(t, "cp", space+":missing", back), 1, "missing", "not exist")
	for _, alias := range []string{space + "@admin", must(me.Space(t.Context(), space))(t).ID} {
		wantExit(t, me.Command(t, "cp", space+":tree", alias+":"+home+"/tree/deep"), 1, "into itself")
	}
	wantExit(t, me.Command(t, "cp", tree, back), 1, "NAME:PATH")
}
