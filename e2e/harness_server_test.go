package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// yurtServer is a running `yurt server`.
type yurtServer struct {
	URL      string
	DataDir  string
	Database string // a postgres:// URL; empty on SQLite
	Admin    *user
	// Nomad holds a management token.
	Nomad *api.Client

	options serverOptions
	home    string
	process *exec.Cmd
}

type serverOptions struct {
	Flags []string // without --local among them, Env must name a cluster
	Env   []string
	// Database is a postgres:// URL, or onSQLite. By default it is of the kind that the suite runs on.
	Database string
	Listen   string // needed when Flags hold --url; by default a port that stays free over a restart
	UID      uint32 // of the user who runs it, if not the test's own
}

const onSQLite = "sqlite"

// localMode is local mode with a driver, or with "" the best that the machine allows.
func localMode(driver string) serverOptions {
	return serverOptions{Flags: []string{"--local", "--local-driver=" + driver}}
}

// startServer runs a server of the test's own, for tests that stop it or need it empty.
func startServer(t testing.TB, options serverOptions) *yurtServer {
	t.Helper()
	s := newServer(t, options)
	s.run(t)
	return s
}

// OpenDB reaches behind the server, to stage what only time or a crash would bring about.
func (s *yurtServer) OpenDB(t testing.TB) *model.DB {
	t.Helper()
	db := must(model.Open(t.Context(), cmp.Or(s.Database, filepath.Join(s.DataDir, "yurt.db"))))(t)
	t.Cleanup(db.Close)
	return db
}

// run starts the server, and closes it when the test ends.
func (s *yurtServer) run(t testing.TB) {
	t.Helper()
	t.Cleanup(func() {
		if err := s.close(); err != nil || t.Failed() {
			t.Errorf("error at shutdown: %v; the server's output:\n%s", err, s.Output())
		}
	})
	s.Start(t)
}

var shared struct {
	sync.Mutex
	server *yurtServer
}

// sharedServer is one server in local mode for all tests that leave it running.
func sharedServer(t testing.TB) *yurtServer {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		s := newServer(t, localMode(""))
		shared.server = s
		s.Start(t)
	}
	return shared.server
}

func closeShared() error {
	if shared.server == nil {
		return nil
	}
	return shared.server.close()
}

func newServer(t testing.TB, options serverOptions) *yurtServer {
	t.Helper()
	yurtProgram(t)
	home := must(os.MkdirTemp(scratch, "s"))(t)
	if options.UID != 0 {
		check(t, os.Chown(home, int(options.UID), int(options.UID)))
	}
	s := &yurtServer{URL: "http://" + cmp.Or(options.Listen, needs.VacantAddress().String()), DataDir: filepath.Join(home, "data"), options: options, home: home}
	switch {
	case options.Database == "" && pgtest.Chosen():
		s.Database = pgtest.URL(t)
	case options.Database != onSQLite:
		s.Database = options.Database
	}
	return s
}

// command runs yurt as the server's user, with none of the test's environment but PATH.
func (s *yurtServer) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(scratch, "yurt"), args...)
	cmd.Dir = s.home
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GORACE=atexit_sleep_ms=0",
		"YURT_DATA_DIR=" + s.DataDir, "YURT_DATABASE=" + s.Database,
		"DOCKER_HOST=" + nomadtest.NoDocker, "CNI_PATH=" + s.home, // leave the machine's Docker and network alone
	}, s.options.Env...)
	cmd.SysProcAttr = interruptedWithTests()
	if uid := s.options.UID; uid != 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uid, Gid: uid}
	}
	return cmd
}

// AdminCommand runs `yurt admin` on the server's data folder and returns what it printed.
func (s *yurtServer) AdminCommand(t testing.TB, args ...string) string {
	t.Helper()
	output, err := s.command(append([]string{"admin"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("yurt admin %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

var (
	announcedURL = regexp.MustCompile(`Yurt is at (\S+)`)
	nomadExports = regexp.MustCompile(`export NOMAD_ADDR=(\S+)\nexport NOMAD_TOKEN=(\S+)`)
)

// Start runs the server, again at the same address if it ran before, and waits until it answers.
func (s *yurtServer) Start(t testing.TB) {
	t.Helper()
	s.launch(t)
	await.Until(t, "the server answers", func() error {
		found := announcedURL.FindStringSubmatch(s.Output())
		if found == nil {
			if strings.Contains(s.Output(), "error: ") {
				t.Fatalf("the server did not start:\n%s", s.Output())
			}
			return fmt.Errorf("it printed %q", s.Output())
		}
		if s.options.Listen == "" {
			s.URL = found[1]
		}
		reply, err := http.Get(s.URL + "/healthz")
		if err == nil {
			reply.Body.Close()
		}
		return err
	})
	if s.Admin == nil {
		s.Admin = &user{Client: &client.Client{URL: s.URL, Token: s.AdminCommand(t, "token")}, Name: "admin", server: s}
	}
	if slices.Contains(s.options.Flags, "--local") {
		exports := nomadExports.FindStringSubmatch(s.AdminCommand(t, "nomad-env"))
		s.Nomad = must(api.NewClient(&api.Config{Address: exports[1], SecretID: exports[2]}))(t)
	}
}

func (s *yurtServer) launch(t testing.TB) {
	t.Helper()
	log := must(os.OpenFile(filepath.Join(s.home, "server.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644))(t)
	defer log.Close()
	s.process = s.command(append([]string{"server", "--listen", strings.TrimPrefix(s.URL, "http://")}, s.options.Flags...)...)
	s.process.Stdout, s.process.Stderr = log, log
	check(t, s.process.Start())
}

// Output is all that the server has printed, over all of its starts.
func (s *yurtServer) Output() string {
	output, _ := os.ReadFile(filepath.Join(s.home, "server.log"))
	return string(output)
}

// Stored is all that the server's database holds, as someone who stole it would see it.
func (s *yurtServer) Stored(t testing.TB) (stored string) {
	t.Helper()
	if s.Database != "" {
		return pgtest.Dump(t, s.Database)
	}
	for _, path := range must(filepath.Glob(s.DataDir + "/yurt.db*"))(t) {
		stored += contentOf(t, path)
	}
	return stored
}

// Signal sends a signal and waits for the server to end. Start it again before the test ends.
func (s *yurtServer) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	if err := s.end(signal); err != nil && signal != syscall.SIGKILL {
		t.Fatalf("after %v: %v", signal, err)
	}
}

func (s *yurtServer) end(signal syscall.Signal) error {
	process := s.process
	if s.process = nil; process == nil {
		return errors.New("the server was left stopped, and with it perhaps a Nomad running")
	}
	return errors.Join(process.Process.Signal(signal), process.Wait())
}

// close presses Ctrl-C, which in local mode also stops the spaces and Nomad.
func (s *yurtServer) close() error {
	err := s.end(syscall.SIGINT)
	for _, sign := range []string{"DATA RACE", "panic", "a request failed"} {
		if strings.Contains(s.Output(), sign) {
			err = errors.Join(err, fmt.Errorf("it logged %q:\n%s", sign, s.Output()))
		}
	}
	return err
}
