package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
)

func TestTwoServersActAsOne(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	p := startPair(t)
	leader, follower := p.Leader(t)
	ctx, me := t.Context(), leader.NewUser(t, "admin")
	there := me.At(follower.URL)
	farewell := filepath.Join(t.TempDir(), "farewell")
	template := me.NewTemplate(t, rawTemplate(fmt.Sprintf("yurt {\nshutdown = \"echo $YURT_SPACE > %s\"\n}", farewell), ""))

	t.Log("the leader judges, and reaches, an agent that is connected to the follower")
	p.Favourite.Store(follower)
	space := there.NewSpace(t, template)
	sent := make([]byte, 8<<20)
	rand.Read(sent)
	for _, u := range []*user{me, there} {
		var echoed bytes.Buffer
		stream := must(u.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindExec, Command: []string{"/bin/sh", "-c", "cat; exit 3"}}))(t)
		if code := must(protocol.Exec(stream, bytes.NewReader(sent), &echoed, io.Discard))(t); code != 3 || !bytes.Equal(echoed.Bytes(), sent) {
			t.Errorf("through %s: exit code %d, and %d bytes", u.URL, code, echoed.Len())
		}
		_, err := u.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindPort, Port: 1})
		wantRefusal(t, err, http.StatusConflict, "port 1")
	}
	await.Until(t, "the leader knows the space's usage", func() error {
		if usage := must(me.Usage(ctx, space.ID))(t); len(usage.History) == 0 {
			return fmt.Errorf("it is %+v", usage)
		}
		return nil
	})
	me.CLI(t, "rename", space.Name, "renamed")
	await.Until(t, "the agent has its new name", func() error {
		if name := me.Sh(t, space.ID, "echo $YURT_SPACE"); name != "renamed\n" {
			return fmt.Errorf("it is %q", name)
		}
		return nil
	})

	t.Log("the listener between servers takes nobody else")
	address := regexp.MustCompile(`other servers.* address=(\S+)`).FindStringSubmatch(follower.Output())[1]
	_, err := protocol.DialStream(ctx, "https://"+address+"/spaces/"+space.ID, nil, protocol.WithTLS(&tls.Config{InsecureSkipVerify: true}))
	wantText(t, fmt.Sprint(err), "certificate required")

	t.Log("a token that is revoked on one server is void on the other, streams included")
	token := must(me.CreateToken(ctx, wire.NewToken{Name: "brief"}))(t)
	brief := &client.Client{URL: follower.URL, Token: token.Secret}
	open := must(brief.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindExec, Command: []string{"cat"}}))(t)
	check(t, me.RevokeToken(ctx, token.ID))
	_, err = brief.Me(ctx)
	wantRefusal(t, err, http.StatusUnauthorized)
	check(t, open.SetReadDeadline(time.Now().Add(20*time.Second))) // before a periodic check would end it
	if _, err := io.Copy(io.Discard, open); os.IsTimeout(err) {
		t.Error("its stream is still open")
	}

	t.Log("a login begins on one server and ends on the other")
	pending := must((&client.Client{URL: follower.URL}).BeginLogin(ctx, "laptop"))(t)
	answer := url.Values{"code": {pending.Code}, "approve": {"yes"}}
	wantStatus(t, http.StatusSeeOther, http.MethodPost, leader.URL+"/account/login?"+answer.Encode(), nil, "Cookie", sessionOf(t, me), "Origin", p.URL)
	wantText(t, must((&client.Client{URL: follower.URL}).ClaimLogin(ctx, pending))(t).Secret, "yurt_")

	t.Log("creates that race on both servers share one quota")
	check(t, leader.Admin.SetQuota(ctx, wire.UserQuota, me.Name, wire.QuotaLimits{Spaces: new(6)}))
	var racers sync.WaitGroup
	var made atomic.Int32
	for i := range 20 {
		racers.Go(func() {
			if _, err := []*user{me, there}[i%2].Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Start: new(false)}, client.NoWait); err == nil {
				made.Add(1)
			}
		})
	}
	if racers.Wait(); made.Load() != 5 {
		t.Errorf("%d spaces fitted in the room for 5", made.Load())
	}

	t.Log("a stream through a server that freezes is ended")
	relayed := must(me.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindExec, Command: []string{"cat"}}))(t)
	check(t, follower.process.Process.Signal(syscall.SIGSTOP))
	check(t, relayed.SetReadDeadline(time.Now().Add(await.Patience)))
	_, err = io.Copy(io.Discard, relayed)
	if check(t, follower.process.Process.Signal(syscall.SIGCONT)); os.IsTimeout(err) {
		t.Error("it is still open")
	}

	t.Log("both outlast the loss of every connection to the database")
	pgtest.Exec(t, leader.Database, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	for _, u := range []*user{me, there} {
		await.Until(t, "a command runs through "+u.URL, func() error {
			_, err := u.Exec(ctx, space.ID, wire.Exec{Command: []string{"true"}})
			return err
		})
	}
	must(there.Stop(ctx, space.ID, client.UntilSettled))(t)
	wantText(t, contentOf(t, farewell), "renamed")
}

func TestEitherServerCanBeKilledUnderLoad(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	p := startPair(t)
	times := timings{}
	p.killUnderLoad(t, times, "leader")
	p.killUnderLoad(t, times, "follower")
	t.Log(times)
}

// killUnderLoad kills the server that holds a terminal and its agent, while other spaces start and stop.
func (p *pair) killUnderLoad(t testing.TB, times timings, role string) {
	victim, survivor := p.Leader(t)
	if role == "follower" {
		victim, survivor = survivor, victim
	}
	me := survivor.Admin.At(p.URL)
	template := survivor.Admin.NewTemplate(t, rawTemplate("", ""))
	p.Favourite.Store(victim)
	space := survivor.Admin.NewSpace(t, template)
	terminal := onTerminal(t, me.Command(t, "terminal", space.Name))
	terminal.Answer(t, "\x1bc", "kept=4$((1+1)); echo set-$kept")
	terminal.Expect(t, "set-42")
	p.Favourite.Store(nil)

	loaded, relent := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer relent()
	var done atomic.Int32
	for range 3 {
		busy := survivor.Admin.BeginSpace(t, template)
		load.Go(func() { churn(loaded, t, me, busy.ID, &done) })
	}
	await.Until(t, "the load is under way", func() error {
		if done.Load() < 4 {
			return fmt.Errorf("%d operations are done", done.Load())
		}
		return nil
	})

	killed := time.Now()
	victim.Signal(t, syscall.SIGKILL)
	defer victim.Start(t)
	relent()
	terminal.Expect(t, "Reconnecting")
	terminal.Answer(t, "set-42", "echo still-$kept")
	terminal.Expect(t, "still-42")
	times[role+"-terminal"] = append(times[role+"-terminal"], time.Since(killed))
	load.Wait()
	times[role+"-operations"] = append(times[role+"-operations"], time.Since(killed))

	must(terminal.keyboard.WriteString("exit\r"))(t)
	if after := survivor.Admin.Await(t, space.ID, wire.Running, ""); after.UpdatedAt.After(killed) {
		t.Errorf("a space that ran on was disturbed:\n%s", survivor.Admin.Timeline(t, space.ID))
	}
}

// churn stops and starts a space in turn until ctx ends. Each request that is acknowledged must take effect.
func churn(ctx context.Context, t testing.TB, u *user, id string, done *atomic.Int32) {
	for turn := 0; ctx.Err() == nil; turn++ {
		change, goal := u.Stop, wire.Stopped
		if turn%2 == 1 {
			change, goal = u.Start, wire.Running
		}
		space, err := change(t.Context(), id, client.NoWait)
		acknowledged := err == nil
		for deadline := time.Now().Add(await.Patience); (err != nil || !space.State.Settled()) && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
			space, err = u.Space(t.Context(), id)
		}
		if err != nil || !space.State.Settled() || acknowledged && space.State != goal {
			t.Errorf("space %s should be %s, but is %s: %s (%v)", id, goal, space.State, space.Reason, err)
			return
		}
		done.Add(1)
	}
}

func TestASecondServerIsRefusedOnSQLiteAndInLocalMode(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	// Neither gets as far as Nomad, so the address need only be on loopback.
	nowhere := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer nowhere.Close()
	env := []string{"NOMAD_ADDR=http://" + nowhere.Addr().String()}
	s := startServer(t, serverOptions{Database: onSQLite, Env: env})
	second := run(t, s.command("server", "--listen", "127.0.0.1:0"))
	wantText(t, second.Stderr, "another Yurt server")

	s = startServer(t, serverOptions{Database: pgtest.URL(t), Env: env})
	options := localMode("raw_exec")
	options.Database = s.Database
	local := newServer(t, options)
	check(t, os.Mkdir(local.DataDir, 0o700))
	check(t, os.WriteFile(filepath.Join(local.DataDir, "secret.key"), []byte(contentOf(t, s.DataDir, "secret.key")), 0o600))
	wantText(t, run(t, local.command("server", "--listen", "127.0.0.1:0", "--local", "--local-driver=raw_exec")).Stderr, "cannot share a database")
	if templates := must(s.Admin.Templates(t.Context()))(t); len(templates) > 0 {
		t.Errorf("before it was refused, it installed %v", templates)
	}
}
