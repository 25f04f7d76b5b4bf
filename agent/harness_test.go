//go:build unix

package agent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/internal/await"
)

// agentProgram is shippedProgram, unless the tests have the race detector: then it has it too.
var agentProgram, shippedProgram string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && helpers[os.Args[1]] != nil {
		helpers[os.Args[1]](os.Args[2:])
		return
	}
	dir, err := os.MkdirTemp("", "agent-test")
	check(err)
	defer os.RemoveAll(dir)
	check(os.Chmod(dir, 0o755))
	shippedProgram = filepath.Join(dir, "yurt-agent")
	agentProgram = shippedProgram
	build("CGO_ENABLED=0", "-trimpath", "-ldflags=-s -w", "-o", shippedProgram)
	if raceDetector() {
		agentProgram += "-race"
		build("CGO_ENABLED=1", "-race", "-o", agentProgram)
	}
	m.Run()
}

func build(variable string, flags ...string) {
	cmd := exec.Command("go", slices.Concat([]string{"build"}, flags, []string{"../cmd/yurt-agent"})...)
	cmd.Env, cmd.Stderr = append(os.Environ(), variable), os.Stderr
	check(cmd.Run())
}

// helpers are programs that the test binary stands in for, by their first argument.
var helpers = map[string]func(args []string){}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// space is an agent's surroundings: a task's folders, and a server that splices
// WebSockets to the agent's streams as Yurt's does.
type space struct {
	t             testing.TB
	dir, home     string
	env           []string
	config        protocol.Config
	server        *httptest.Server
	agent         *exec.Cmd
	output        buffer
	exited        chan struct{}
	serveKeyAgent func(protocol.Stream)

	mu     sync.Mutex
	token  string
	conn   *protocol.Conn
	status protocol.Status
}

func newSpace(t testing.TB) *space {
	s := &space{t: t, dir: t.TempDir(), serveKeyAgent: func(protocol.Stream) {}}
	s.home = filepath.Join(s.dir, "home")
	s.config = protocol.Config{Shell: "bash", HostKey: bytes.Repeat([]byte{7}, 32)}
	s.write("home/.bash_profile", "PS1='ready> '\n", 0o644)
	s.renewToken("first")
	s.server = httptest.NewServer(s)
	t.Cleanup(s.server.Close)
	s.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GORACE=atexit_sleep_ms=0", protocol.EnvURL + "=" + s.server.URL,
		"NOMAD_SECRETS_DIR=" + filepath.Join(s.dir, "secrets"), "NOMAD_TASK_DIR=" + filepath.Join(s.dir, "local"),
	}
	return s
}

// readySpace runs an agent with no command, in parallel with other tests.
func readySpace(t *testing.T) *space {
	t.Parallel()
	return newSpace(t).launch("run").ready()
}

func (s *space) write(name, text string, mode os.FileMode) string {
	path := filepath.Join(s.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	// A child forked while the file is open would make running it fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(os.WriteFile(path, []byte(text), mode))
	return path
}

func (s *space) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.home, name))
	return string(text)
}

func (s *space) renewToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token
	s.write("secrets/nomad_yurt.jwt", token+"\n", 0o644)
}

func (s *space) command(args ...string) *exec.Cmd {
	s.mu.Lock() // orders what the test has set in config before the server reads it
	defer s.mu.Unlock()
	cmd := exec.Command(agentProgram, args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = s.env, s.dir, &s.output, &s.output
	return cmd
}

func (s *space) launch(args ...string) *space { return s.launchCommand(s.command(args...)) }

func (s *space) launchCommand(cmd *exec.Cmd) *space {
	s.agent, s.exited = cmd, make(chan struct{})
	check(cmd.Start())
	exited := s.exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		s.exitCode()
		if text := s.output.String(); strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic:") {
			s.t.Errorf("the agent printed:\n%s", text)
		}
	})
	return s
}

func (s *space) exitCode() int {
	select {
	case <-s.exited:
	case <-time.After(await.Patience):
		s.t.Fatalf("the agent has not exited; it printed:\n%s", s.output.String())
	}
	return s.agent.ProcessState.ExitCode()
}

func (s *space) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, protocol.Path) {
		s.acceptAgent(w, r)
		return
	}
	var request protocol.Request
	check(json.Unmarshal([]byte(r.FormValue("request")), &request))
	inner, err := s.connection().Open(r.Context(), request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer inner.Close()
	if outer, err := protocol.Upgrade(w, r); err == nil {
		protocol.Splice(outer, inner)
	}
}

func (s *space) acceptAgent(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	token, config := s.token, s.config
	s.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+token {
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	conn, err := protocol.Accept(w, r)
	if err != nil {
		return
	}
	defer conn.Close()
	go func() {
		for stream, err := conn.AcceptKeyAgent(); err == nil; stream, err = conn.AcceptKeyAgent() {
			s.serveKeyAgent(stream)
			stream.Close()
		}
	}()
	_ = conn.Configure(config)
	s.mu.Lock()
	s.conn = conn
	s.mu.Unlock()
	for status, err := conn.NextStatus(); err == nil; status, err = conn.NextStatus() {
		s.mu.Lock()
		if s.conn == conn {
			s.status = status
		}
		s.mu.Unlock()
	}
}

func (s *space) connection() *protocol.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn
}

func (s *space) reconfigure(change func(*protocol.Config)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.config)
	check(s.conn.Configure(s.config))
}

// reconnect cuts the agent off, as a restart of the server would, and waits for it.
func (s *space) reconnect() {
	s.forgetAgent()
	s.ready()
}

func (s *space) forgetAgent() {
	s.mu.Lock()
	old := s.conn
	s.conn, s.status = nil, protocol.Status{}
	s.mu.Unlock()
	old.Close()
}

func (s *space) until(what string, holds func(protocol.Status) bool) (status protocol.Status) {
	s.t.Helper()
	await.Until(s.t, what, func() error {
		s.mu.Lock()
		status = s.status
		s.mu.Unlock()
		if !holds(status) {
			return fmt.Errorf("the status is %+v, and the agent printed %q", status, s.output.String())
		}
		return nil
	})
	return status
}

func (s *space) inPhase(phase protocol.Phase) protocol.Status {
	s.t.Helper()
	return s.until("the phase is "+string(phase), func(st protocol.Status) bool { return st.Phase == phase })
}

func (s *space) ready() *space {
	s.t.Helper()
	s.inPhase(protocol.PhaseReady)
	return s
}

func (s *space) url(request protocol.Request) string {
	return s.server.URL + "/open?request=" + url.QueryEscape(string(must(json.Marshal(request))))
}

// open goes the whole way: WebSocket, splice, agent.
func (s *space) open(request protocol.Request) protocol.Stream {
	s.t.Helper()
	stream, err := protocol.DialStream(s.t.Context(), s.url(request), nil)
	if err != nil {
		s.t.Fatalf("opening %+v: %v", request, err)
	}
	s.t.Cleanup(func() { stream.Close() })
	return stream
}

type result struct {
	code           int
	stdout, stderr string
}

func (s *space) exec(stdin io.Reader, command ...string) result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	code, err := protocol.Exec(s.open(protocol.Request{Kind: protocol.KindExec, Command: command}), stdin, &stdout, &stderr)
	if err != nil {
		s.t.Fatalf("running %q: %v", command, err)
	}
	return result{code, stdout.String(), stderr.String()}
}

func (s *space) sh(script string) string {
	s.t.Helper()
	got := s.exec(nil, "sh", "-c", script)
	if got.code != 0 {
		s.t.Fatalf("%s: got %+v", script, got)
	}
	return got.stdout
}

// number waits for a process in the space to write a line with a number, such as its ID, to a file.
func (s *space) number(name string) (n int) {
	s.t.Helper()
	await.Until(s.t, name+" is written", func() (err error) {
		n, err = strconv.Atoi(strings.TrimSpace(s.read(name)))
		return err
	})
	return n
}
