package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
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

func TestLocalModeKeepsAShellWarmThroughRestarts(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	ctx, me := t.Context(), s.Admin
	hook := startReceiver(t, func(http.ResponseWriter, *http.Request) {})
	me.CLI(t, "webhook", "create", "all", hook.URL, "--event", "space.*")
	awaitShell := func() {
		await.Until(t, "one shell is warm", func() error {
			if pools := must(me.Pools(ctx, ""))(t); !slices.Equal(pools, []wire.Pool{{Template: "shell", Size: 1, Warm: 1}}) {
				return fmt.Errorf("the pools are %+v", pools)
			}
			return nil
		})
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		awaitShell()
		space := me.BeginSpace(t, "shell")
		s.Signal(t, signal)
		s.Start(t)
		me.Await(t, space.ID, wire.Running, wire.AllWell)
		wantWarm(t, me, space, true)
		wantText(t, me.Sh(t, space.ID, "echo $YURT_SPACE"), space.Name)
	}
	awaitShell()
	hook.Await(t, 2, `"type":"space.create"`)
	for _, post := range hook.Await(t, 2, "") {
		wantText(t, post.body, "admin") // none is about a space without an owner
	}
	if findings := must(me.Checkup(ctx))(t).Findings; len(findings) > 0 {
		t.Errorf("the doctor finds %+v", findings)
	}
}

// copyDatabase puts a stopped server's SQLite files in the place of others, as a restore of a disk would.
func copyDatabase(t *testing.T, from, to string) {
	t.Helper()
	for _, stale := range must(filepath.Glob(to + "/yurt.db*"))(t) {
		check(t, os.Remove(stale))
	}
	for _, file := range must(filepath.Glob(from + "/yurt.db*"))(t) {
		check(t, os.WriteFile(filepath.Join(to, filepath.Base(file)), must(os.ReadFile(file))(t), 0o600))
	}
}

func TestAnOlderDatabaseDoesNotTakeBackAClaimedSpace(t *testing.T) {
	if pgtest.Chosen() {
		t.Skip("it puts back SQLite's files")
	}
	t.Parallel()
	n := nomadtest.Start(t, nomadtest.Options{})
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(n.Address))(t))
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	link := &flakyLink{nomad: proxy}
	between := httptest.NewServer(link)
	t.Cleanup(between.Close)
	s := startServer(t, serverOptions{Env: []string{"NOMAD_ADDR=" + between.URL, "NOMAD_TOKEN=" + n.Token}})
	ctx, me, backup := t.Context(), s.Admin, t.TempDir()
	template := me.NewTemplate(t, pooledTemplate(""))
	keepWarm(t, me, template, 3)
	s.Signal(t, syscall.SIGTERM)
	copyDatabase(t, s.DataDir, backup)
	s.Start(t)
	keepWarm(t, me, template, 3)
	running, stopped := me.NewSpace(t, template), me.NewSpace(t, template)
	notes := me.Sh(t, running.ID, "touch note; echo $HOME/note") + me.Sh(t, stopped.ID, "touch note; echo $HOME/note")
	must(me.Stop(ctx, stopped.ID, client.UntilSettled))(t)
	s.Signal(t, syscall.SIGTERM)
	copyDatabase(t, backup, s.DataDir)
	link.cutOff.Store(true)
	s.Start(t)

	await.Until(t, "one is warm, one is let go of, and the stopped one waits for Nomad", func() error {
		if pool := must(me.Pools(ctx, template))(t)[0]; pool.Warm != 1 || pool.Starting != 1 || pool.Leaving > 0 || !strings.Contains(pool.Progress, "Waiting for Nomad") {
			return fmt.Errorf("the pool is %+v", pool)
		}
		return nil
	})
	must(me.ResizePool(ctx, template, wire.PoolSize{}, client.NoWait))(t)
	await.Until(t, "the warm one is discarded", func() error {
		if pool := must(me.Pools(ctx, template))(t)[0]; pool.Warm > 0 {
			return fmt.Errorf("the pool is %+v", pool)
		}
		return nil
	})
	link.cutOff.Store(false)
	keepWarm(t, me, template, 0)
	await.Until(t, "the doctor offers both homes back", func() error {
		if findings := fmt.Sprint(must(me.Checkup(ctx))(t).Findings); !strings.Contains(findings, running.Job.ID) || !strings.Contains(findings, stopped.ID) {
			return fmt.Errorf("it finds %s", findings)
		}
		return nil
	})
	for _, note := range strings.Fields(notes) {
		must(os.Stat(note))(t)
	}
	member, home := s.NewUser(t, "member"), stopped.Volumes[0].Volume
	if kept := must(me.Volumes(ctx, true))(t); len(kept) != 1 || kept[0].ID != home || kept[0].Owner != "" || !kept[0].Detached {
		t.Errorf("an admin is shown %+v, not the stopped one's home without an owner", kept)
	}
	if _, err := member.Volume(ctx, home); client.Status(err) != http.StatusNotFound {
		t.Errorf("a member who asks for that home gets %v", err)
	}
	for _, finding := range must(me.Checkup(ctx))(t).Findings {
		if finding.Kind == wire.OrphanedJob {
			check(t, me.Fix(ctx, finding.ID, wire.Fix{}))
		} else if strings.Contains(finding.Remedy, home) {
			check(t, me.Fix(ctx, finding.ID, wire.Fix{Owner: member.Name}))
		}
	}
	if given := must(member.Volume(ctx, home))(t); given.Owner != member.Name || !given.Detached {
		t.Errorf("given to a member, it is %+v", given)
	}
	await.Until(t, "those jobs are gone", func() error {
		if findings := must(me.Checkup(ctx))(t).Findings; slices.ContainsFunc(findings, func(f wire.Finding) bool { return f.Kind == wire.OrphanedJob }) {
			return fmt.Errorf("the doctor finds %v", findings)
		}
		return nil
	})
}

func TestAWarmSpaceIsClaimedThroughEitherServer(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	leader, follower := p.Leader(t)
	me := leader.NewUser(t, "admin")
	template := me.NewTemplate(t, pooledTemplate(""))
	p.Favourite.Store(follower)
	keepWarm(t, me, template, 2)
	for _, u := range []*user{me, me.At(follower.URL)} {
		space := u.NewSpace(t, template, "greeting", "hi")
		wantWarm(t, u, space, true)
		wantLog(t, u, space, fmt.Sprintf("prepare main 1\nstartup %s %s hi\n", u.Name, space.Name))
	}
	keepWarm(t, me, template, 0)
}
