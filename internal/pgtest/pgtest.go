//go:build unix

// Package pgtest gives tests a real PostgreSQL. Each test program starts its own, on a
// socket in a temporary folder, and it ends with that program.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/yurt-spaces/yurt/internal/needs"
)

// Chosen reports whether the whole suite is to run on PostgreSQL.
func Chosen() bool { return os.Getenv("YURT_TEST_DATABASE") == "postgres" }

// Once skips a test on the suite's second run, because it does the same on the first.
func Once(t testing.TB) {
	t.Helper()
	if Chosen() {
		t.Skip("it does not depend on the suite's database, and runs with SQLite's")
	}
}

// Location returns an empty database of the kind that the suite runs on, for model.Open.
func Location(t testing.TB) string {
	t.Helper()
	if Chosen() {
		return URL(t)
	}
	return filepath.Join(t.TempDir(), "yurt.db")
}

// URL returns an empty PostgreSQL database.
func URL(t testing.TB) string {
	t.Helper()
	if programs() == "" {
		needs.Missing(t, "PostgreSQL")
	}
	socketDir, err := start()
	if err != nil {
		t.Fatal(err)
	}
	urlOf := func(name string) string { return "postgres://postgres@/" + name + "?host=" + socketDir }
	name := "yurt_" + strings.ToLower(rand.Text()[:12])
	Exec(t, urlOf("postgres"), "CREATE DATABASE "+name)
	return urlOf(name)
}

// Exec runs a statement on the database at a URL.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), url)
	if err == nil {
		defer conn.Close(context.Background())
		_, err = conn.Exec(context.Background(), statement)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Dump returns the database at a URL as SQL.
func Dump(t testing.TB, url string) string {
	t.Helper()
	dump, err := exec.Command(filepath.Join(programs(), "pg_dump"), url).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(dump)
}

// programs is the folder with PostgreSQL's programs, which Debian keeps off PATH.
func programs() string {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	for _, candidate := range append(candidates, "initdb") {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Dir(path)
		}
	}
	return ""
}

// keeper runs PostgreSQL until its standard input ends, which also happens when the tests are killed.
const keeper = `
trap 'pg_ctl stop -s -D data -m immediate; rm -rf "$PWD"' EXIT
initdb -D data -U postgres -A trust -E UTF8 --no-sync --no-locale >log 2>&1 &&
	pg_ctl start -s -w -D data -l log -o "-k $PWD -h '' -c max_connections=300 -c fsync=off -c full_page_writes=off -c timezone=Pacific/Chatham" >>log 2>&1 ||
	{ cat log; exit 1; }
exec >/dev/null
cat`

// lifeline is the keeper's standard input. It must stay reachable, or the collector closes it.
var lifeline io.WriteCloser //nolint:unused // being reachable is its use

var start = sync.OnceValues(func() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "yurt-pg"); err != nil {
		return "", err
	}
	cmd := exec.Command("sh", "-c", keeper)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + programs() + ":/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.SysProcAttr.Credential, err = handOver(dir); err != nil {
		return "", err
	}
	if lifeline, err = cmd.StdinPipe(); err != nil {
		return "", err
	}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	if log, _ := io.ReadAll(output); len(log) > 0 {
		return "", fmt.Errorf("PostgreSQL did not start:\n%s", log)
	}
	return dir, nil
})

// handOver gives dir to another user if the tests run as root, which PostgreSQL refuses to do.
// Servers under test run as other users too, and so everyone may enter it.
func handOver(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // on Unix, IDs are numbers
	if err := os.Chmod(dir, 0o711); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}, os.Chown(dir, uid, uid)
}
