package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

const burst, burstRounds = 50, 3

// meter passes requests on to Nomad, one connection for each that is open, and counts what it sees.
type meter struct{ connections, mostConnections, turnedAway atomic.Int64 }

func (m *meter) before(b *testing.B, nomadAddress string) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(nomadAddress))(b))
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 1000}
	proxy.ModifyResponse = func(reply *http.Response) error {
		if reply.StatusCode == http.StatusTooManyRequests {
			m.turnedAway.Add(1)
		}
		return nil
	}
	between := httptest.NewUnstartedServer(proxy)
	between.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew: // only the accepting goroutine reports this
			m.mostConnections.Store(max(m.mostConnections.Load(), m.connections.Add(1)))
		case http.StateClosed:
			m.connections.Add(-1)
		}
	}
	between.Start()
	b.Cleanup(between.Close)
	return between.URL
}

// benchBurst starts and stops many spaces at once, then their own jobs submitted straight
// to Nomad. Such a job counts as started when its agent dials a loopback port. One 429 fails it.
func benchBurst(b *testing.B, t *table) {
	n, seen := nomadtest.Start(b, nomadtest.Options{}), &meter{}
	s := startServer(b, serverOptions{Env: []string{"NOMAD_ADDR=" + seen.before(b, n.Address), "NOMAD_TOKEN=" + n.Token}})
	s.Nomad = n.API()
	ctx, me, empty := b.Context(), s.Admin, s.residentMB(b)
	template := me.NewTemplate(b, rawTemplate("", "resources {\ncpu = 10\nmemory = 32\n}"))
	spaces, jobs := make([]wire.Space, burst), make([]*api.Job, burst)
	for i := range spaces {
		spaces[i] = must(me.Create(ctx, wire.NewSpace{Name: fmt.Sprint("s", i), Template: template, Start: new(false)}, client.NoWait))(b)
	}
	all := func(change func(context.Context, string, client.Wait) (wire.Space, error), goal wire.State) {
		var group sync.WaitGroup
		for _, space := range spaces {
			group.Go(func() {
				if space, err := change(ctx, space.ID, client.UntilSettled); err != nil || space.State != goal {
					b.Errorf("a space is %s, not %s: %s (%v)", space.State, goal, space.Reason, err)
				}
			})
		}
		group.Wait()
	}

	times := timings{}
	var memory, own []float64
	for round := range burstRounds {
		if round == burstRounds-1 {
			s.profile(b, "burst", 8)
		}
		times.measure("yurt-start", func() { all(me.Start, wire.Running) })
		for i, space := range spaces {
			jobs[i] = copyJob(b, s, space, fmt.Sprint("bare-", i))
		}
		rest()
		s.profile(b, "fifty", 1)
		memory, own = append(memory, s.residentMB(b)), append(own, s.ownMB(b))
		times.measure("yurt-stop", func() { all(me.Stop, wire.Stopped) })
		rest()
		burstBare(b, s.Nomad, jobs, times)
	}
	t.add(row{"50 starts at once", inMilliseconds(times["yurt-start"]), "the same jobs on Nomad", inMilliseconds(times["bare-start"]), "1.15 ×", "8,900 ms"})
	t.add(row{"50 stops at once", inMilliseconds(times["yurt-stop"]), "the same jobs on Nomad", inMilliseconds(times["bare-stop"]), "1.15 ×", ""})
	t.add(row{"Server memory, 50 running", figure{memory, "MB"}, "with none", figure{[]float64{empty}, "MB"}, "55 MB", "115 MB"})
	t.add(row{measure: "The same, without the pages of its program", figure: figure{own, "MB"}})
	b.ReportMetric(float64(seen.mostConnections.Load()), "connections")
	if refused := seen.turnedAway.Load(); refused > 0 {
		b.Errorf("Nomad answered 429 %d times", refused)
	}
}

func burstBare(b *testing.B, nomad *api.Client, jobs []*api.Job, times timings) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(b)
	defer listener.Close()
	each := func(call func(*api.Job) error) {
		var calls errgroup.Group
		calls.SetLimit(16) // as many as Yurt makes at once
		for _, job := range jobs {
			calls.Go(func() error { return call(job) })
		}
		check(b, calls.Wait())
	}
	awaitRunning := func(want int) {
		await.Until(b, "the bare jobs have settled", func() error {
			allocs, _, err := nomad.Allocations().List(&api.QueryOptions{Filter: `JobID contains "bare-" and ClientStatus == "running"`})
			if err == nil && len(allocs) != want {
				return fmt.Errorf("%d run", len(allocs))
			}
			return err
		})
	}
	// An agent that gets no answer dials again after ten seconds, so each is told apart by its token.
	dialled := map[string]bool{}
	times.measure("bare-start", func() {
		each(func(job *api.Job) error {
			job.TaskGroups[0].Tasks[0].Env["YURT_AGENT_URL"] = "http://" + listener.Addr().String()
			_, _, err := nomad.Jobs().Register(job, nil)
			return err
		})
		for len(dialled) < len(jobs) {
			conn := must(listener.Accept())(b)
			b.Cleanup(func() { conn.Close() })
			if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				dialled[request.Header.Get("Authorization")] = true
			}
		}
	})
	awaitRunning(len(jobs))
	rest()
	times.measure("bare-stop", func() {
		each(func(job *api.Job) error {
			_, _, err := nomad.Jobs().Deregister(*job.ID, false, nil)
			return err
		})
		awaitRunning(0)
	})
}
