package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// awaitReply waits until an address answers with a status and a text.
func awaitReply(t testing.TB, address string, status int, text string) {
	t.Helper()
	await.Until(t, fmt.Sprintf("%s answers %d with %s", address, status, text), func() error {
		reply, err := appClient.Get(address)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if reply.StatusCode != status || !strings.Contains(string(body), text) {
			return fmt.Errorf("it answers %d with %s", reply.StatusCode, body)
		}
		return err
	})
}

// awaitOutput waits until a server has printed something, and returns the pattern's group.
func awaitOutput(t testing.TB, s *yurtServer, pattern string) (group string) {
	t.Helper()
	await.Until(t, "the server prints "+pattern, func() error {
		found := regexp.MustCompile(pattern).FindStringSubmatch(s.Output())
		if found != nil {
			group = found[len(found)-1]
			return nil
		}
		if strings.Contains("\n"+s.Output(), "\nerror: ") {
			t.Fatalf("the server failed:\n%s", s.Output())
		}
		return fmt.Errorf("it printed %q", s.Output())
	})
	return group
}

func TestOperatingAServer(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{})
	space, port := spaceWithApp(t, s.Admin)
	s.Signal(t, syscall.SIGTERM)
	before := s.Output()
	s.options.Flags = append(s.options.Flags, "--log-format=json", "--log-level=debug", "--metrics-listen=127.0.0.1:0", "--shutdown-delay=6s", "--shutdown-timeout=10s")
	s.Start(t)
	metrics := "http://" + awaitOutput(t, s, `"serving metrics","listen":"(.*?)"`)

	t.Run("metrics and profiles", func(t *testing.T) { testMetrics(t, s, metrics, port) })
	t.Run("an outage of Nomad leaves the server ready", func(t *testing.T) {
		awaitReply(t, s.URL+"/readyz", 200, `"database":"ok","nomad":"ok"`)
		check(t, cluster.StopServer(t.Context()))
		awaitReply(t, s.URL+"/readyz", 200, `{"ready":true,"stopping":false,"database":"ok","nomad":"unreachable"}`)
		awaitReply(t, metrics+"/metrics", 200, `yurt_dependency_up{dependency="nomad"} 0`)
		check(t, cluster.Start(t.Context()))
		awaitReply(t, s.URL+"/readyz", 200, `"nomad":"ok"`)
	})
	t.Run("shutdown", func(t *testing.T) { testShutdown(t, s, space, port) })
	t.Run("the log is JSON and holds no secret", func(t *testing.T) {
		link := s.AdminCommand(t, "link")
		_, secret, _ := strings.Cut(link, "token=")
		wantStatus(t, 200, "HEAD", link, nil)
		awaitOutput(t, s, `"msg":"request","method":"HEAD","route":"/signin/link","status":200,"seconds":.*,"client":"127.0.0.1"`)
		for line := range strings.Lines(strings.TrimPrefix(s.Output(), before)) {
			for _, hidden := range []string{secret, "token=", s.Admin.Token, cluster.RestrictedToken, "hush"} {
				if !json.Valid([]byte(line)) || strings.Contains(line, hidden) {
					t.Fatalf("it logged %s", line)
				}
			}
		}
	})
}

func testMetrics(t *testing.T, s *yurtServer, ownListener string, port wire.Port) {
	asAdmin := []string{"Authorization", "Bearer " + s.Admin.Token}
	awaitReply(t, ownListener+"/metrics", 200, "yurt_agents_connected 1\n")
	wantGet(t, 200, port.URL+"hush?hush", "Yurt-Token", s.Admin.Token).Text(t)
	wantGet(t, 404, s.URL+"/api/v1/spaces/hush", asAdmin...).Text(t)
	wantStatus(t, 303, "HUSH", s.URL+"/hush", nil).Text(t)
	awaitReply(t, ownListener+"/metrics", 200, `yurt_http_requests_total{method="GET",route="app",status="200"} 1`)

	text := wantGet(t, 200, s.URL+"/metrics", asAdmin...).Text(t)
	wantText(t, text, `yurt_spaces{state="running"} 1`, `yurt_spaces{state="failed"} 0`, `yurt_dependency_up{dependency="database"} 1`,
		`yurt_http_requests_total{method="GET",route="/api/v1/spaces/:space",status="404"} 1`, `yurt_http_request_duration_seconds_count{route="app"} 1`,
		"\ngo_goroutines ", "\ngo_memstats_heap_inuse_bytes ", "\nprocess_resident_memory_bytes ", "\nprocess_open_fds ")
	if strings.Contains(strings.ToLower(text), "hush") {
		t.Errorf("a client chose a label:\n%s", text)
	}
	wantText(t, wantGet(t, 200, s.URL+"/debug/pprof/goroutine?debug=1", asAdmin...).Text(t), "server.Run")
	wantGet(t, 404, s.URL+"/debug/pprof/cmdline", asAdmin...)
	wantGet(t, 401, s.URL+"/debug/pprof/heap")
	wantGet(t, 401, s.URL+"/metrics")
	wantGet(t, 404, ownListener+"/debug/pprof/heap")
}

func testShutdown(t *testing.T, s *yurtServer, space wire.Space, port wire.Port) {
	me, dir := s.Admin, t.TempDir()
	// Each command runs until a file of its name appears.
	begin := func(name string) <-chan error {
		done, gate := make(chan error, 1), filepath.Join(dir, name)
		go func() {
			_, err := me.Exec(t.Context(), space.ID, wire.Exec{Command: []string{"sh", "-c", `touch "$0.began"; until [ -e "$0" ]; do sleep 0.05; done`, gate}})
			done <- err
		}()
		await.Until(t, name+" has begun", func() error { _, err := os.Stat(gate + ".began"); return err })
		return done
	}
	finishing, endless := begin("finishing"), begin("endless")
	events := wantGet(t, 200, s.URL+"/api/v1/watch/spaces", "Authorization", "Bearer "+me.Token)
	socket := echoing(t, port.URL, "Yurt-Token", me.Token)
	unused := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(t)
	defer unused.Close()

	process := s.process
	check(t, process.Process.Signal(syscall.SIGTERM))
	awaitReply(t, s.URL+"/readyz", 503, `{"ready":false,"stopping":true,"database":"ok"`)
	if _, err := io.ReadAll(events); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a stream ended with %v, want it broken off", err)
	}
	must(io.ReadAll(unused))(t)
	check(t, os.WriteFile(filepath.Join(dir, "finishing"), nil, 0o600))
	check(t, <-finishing)
	if err := <-endless; err == nil {
		t.Error("a request that outlasted the timeout succeeded")
	}
	wantCutOff(t, socket)
	check(t, process.Wait())
	wantText(t, s.Output(), "outlasted --shutdown-timeout")

	s.options.Flags = append(s.options.Flags, "--shutdown-delay=0")
	s.Start(t)
	wantGet(t, http.StatusOK, s.URL+"/readyz")
	me.Sh(t, space.ID, "true")
}

func TestAnOutageOfTheDatabaseEndsReadiness(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	database := must(url.Parse(pgtest.URL(t)))(t)
	database.User = url.UserPassword("postgres", "hush") // which this PostgreSQL does not ask for
	s := startServer(t, serverOptions{
		Database: database.String(), Env: []string{"NOMAD_ADDR=unix:///dev/null/nomad.sock"}, Flags: []string{"--log-level=debug", "--metrics-listen=127.0.0.1:0"},
	})
	awaitReply(t, s.URL+"/readyz", 200, `"database":"ok"`)

	name := strings.TrimPrefix(database.Path, "/")
	database.Path = "/postgres"
	pgtest.Exec(t, database.String(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	pgtest.Exec(t, database.String(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '"+name+"'")
	awaitReply(t, s.URL+"/readyz", 503, `{"ready":false,"stopping":false,"database":"unreachable"`)
	awaitReply(t, "http://"+awaitOutput(t, s, `"serving metrics" listen=(\S+)`)+"/metrics", 200, `yurt_dependency_up{dependency="database"} 0`)
	wantGet(t, 200, s.URL+"/healthz")

	pgtest.Exec(t, database.String(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true")
	awaitReply(t, s.URL+"/readyz", 200, `"database":"ok"`)
	if strings.Contains(s.Output(), "hush") {
		t.Error("it logged the database's password")
	}
}

func TestBadServerFlagsAreNamed(t *testing.T) {
	t.Parallel()
	s := newServer(t, serverOptions{Env: []string{"NOMAD_ADDR=unix:///dev/null/nomad.sock"}})
	for _, flag := range []string{"--log-format", "--log-level", "--listen", "--tls-cert", "--metrics-listen"} {
		wantExit(t, s.command("server", "--listen=127.0.0.1:0", flag, "wrong"), 1, flag)
	}
}
