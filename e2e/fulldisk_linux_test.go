package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// smallDisk mounts a tmpfs until the test ends.
func smallDisk(t *testing.T, dir string) {
	t.Helper()
	needs.Root(t)
	check(t, os.Mkdir(dir, 0o700))
	check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=96m,mode=700"))
	t.Cleanup(func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// fill takes all the room that is left in a folder's file system.
func fill(t *testing.T, dir string) (makeRoom func()) {
	t.Helper()
	filler := filepath.Join(dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 96<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	makeRoom = func() { check(t, os.RemoveAll(filler)) }
	t.Cleanup(makeRoom)
	return makeRoom
}

// In local mode the database, Nomad and the homes all share the disk.
func TestAFullDiskGivesAClearErrorAndNoDamage(t *testing.T) {
	t.Parallel()
	options := localMode("raw_exec")
	options.Database = onSQLite
	s := newServer(t, options)
	smallDisk(t, s.DataDir)
	s.run(t)
	withoutWarmShell(t, s)
	ctx, me := t.Context(), s.Admin
	template := me.NewTemplate(t, homeByPath)
	space := me.NewSpace(t, template)
	me.Sh(t, space.ID, "echo kept > note")
	terminal := onTerminal(t, me.Command(t, "terminal", space.Name))
	terminal.Answer(t, "", "echo $((6*7))=")
	terminal.Expect(t, "42=")
	newcomer := s.NewUser(t, "admin") // whose token is first used when that cannot be written down

	makeRoom := fill(t, s.DataDir)
	var refusal error
	acknowledged := ""
	for i := 0; refusal == nil && i < 2000; i++ { // SQLite's log may have room to reuse
		if _, refusal = me.Edit(ctx, space.ID, wire.SpaceEdit{Description: new(fmt.Sprint(i))}); refusal == nil {
			acknowledged = fmt.Sprint(i)
		}
	}
	wantRefusal(t, refusal, http.StatusServiceUnavailable, "disk is full")
	var unaudited error
	for i := 0; unaudited == nil && i < 100; i++ { // this smaller write uses up the rest
		_, unaudited = me.Exec(ctx, space.ID, wire.Exec{Command: []string{"true"}})
	}
	wantRefusal(t, unaudited, http.StatusServiceUnavailable, "disk is full")
	_, err := me.Create(ctx, wire.NewSpace{Name: "late", Template: template}, client.NoWait)
	wantRefusal(t, err, http.StatusServiceUnavailable, "disk is full")
	wantText(t, run(t, me.Command(t, "stop", space.Name)).Stderr, "disk is full")

	t.Log("people can still look, and what is open stays open")
	newcomer.Await(t, space.ID, wire.Running, "Ready")
	terminal.Answer(t, "", "cat note")
	terminal.Expect(t, "kept")

	makeRoom()
	if left := must(me.Spaces(ctx, wire.SpaceQuery{}))(t); len(left) != 1 || left[0].Description != acknowledged || left[0].State != wire.Running {
		t.Errorf("got %+v, want one running space described as %q", left, acknowledged)
	}
	must(me.Restart(ctx, space.ID, client.UntilSettled))(t)
	wantText(t, me.Sh(t, space.ID, "cat note"), "kept")
	mainStory(t, s, template, "raw_exec", "host")
	me.AwaitFindings(t)
	db := must(sql.Open("sqlite3", "file:"+filepath.Join(s.DataDir, "yurt.db")+"?mode=ro"))(t)
	defer db.Close()
	verdict := ""
	if check(t, db.QueryRowContext(ctx, "PRAGMA integrity_check").Scan(&verdict)); verdict != "ok" {
		t.Errorf("SQLite finds: %s", verdict)
	}
}
