package e2e

import (
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// fault breaks something, and mends it if nothing else would. It reports whether it found something to break.
type fault struct {
	name, breaks string
	strike       func(*chaos, *rand.Rand) bool
}

var (
	serverKill = fault{"kill -9 of a server", "yurt", (*chaos).killServer}
	// otherFaults leave Yurt's processes alive.
	otherFaults = []fault{
		{"restart of Nomad's server", "nomad", (*chaos).restartNomadServer},
		{"restart of a Nomad client", "nomad", (*chaos).restartNomadClient},
		{"job stopped by hand", "job", func(c *chaos, random *rand.Rand) bool { return c.endJob(random, false) }},
		{"job purged by hand", "job", func(c *chaos, random *rand.Rand) bool { return c.endJob(random, true) }},
		{"agent killed", "job", (*chaos).killAgent},
		{"storage plugin killed", "plugin", (*chaos).killPlugin},
		{"replies dropped", "drops", func(c *chaos, random *rand.Rand) bool { return c.link.drop(random) }},
		{"replies delayed", "delays", func(c *chaos, random *rand.Rand) bool { return c.link.delay(random) }},
	}
	allFaults = append([]fault{serverKill}, otherFaults...)
)

// inflict waits for a while for something to break, since at times no space runs.
func (c *chaos) inflict(kind fault, random *rand.Rand) {
	for range 100 {
		began := time.Now()
		if kind.strike(c, random) {
			c.t.Logf("%s %s, for %.1f s", began.Format("15:04:05.000"), kind.name, time.Since(began).Seconds())
			c.count("fault: " + kind.name)
			return
		}
		time.Sleep(chaosPoll)
	}
	c.count("fault with nothing to break: " + kind.name)
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}

func oneOf[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (c *chaos) killServer(random *rand.Rand) bool {
	s := oneOf(random, c.servers)
	s.Signal(c.t, syscall.SIGKILL)
	time.Sleep(upTo(random, 2*time.Second))
	s.Start(c.t)
	return true
}

func (c *chaos) restartNomadServer(random *rand.Rand) bool {
	check(c.t, c.cluster.StopServer(c.t.Context()))
	time.Sleep(upTo(random, time.Second))
	check(c.t, c.cluster.Start(c.t.Context()))
	return true
}

func (c *chaos) restartNomadClient(random *rand.Rand) bool {
	stop, start := c.cluster.StopClient, c.cluster.Start
	if c.second != nil && random.IntN(2) == 0 {
		stop, start = c.second.Stop, c.second.Start
	}
	check(c.t, stop(c.t.Context()))
	time.Sleep(upTo(random, time.Second))
	check(c.t, start(c.t.Context()))
	return true
}

// victim picks a running allocation of the test's own Nomad, or nil. Storage plugins are in the default namespace.
func (c *chaos) victim(random *rand.Rand, namespace string) *api.AllocationListStub {
	running := &api.QueryOptions{Namespace: namespace, Filter: `ClientStatus == "running" and DesiredStatus == "run"`}
	allocs, _, _ := c.cluster.API().Allocations().List(running) // there are none while Nomad is down
	if len(allocs) == 0 {
		return nil
	}
	return oneOf(random, allocs)
}

// excuse lets a job's space fail once more. It comes before the blow, so that no user sees the failure first.
func (c *chaos) excuse(jobID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blows[jobID]++
}

func (c *chaos) spendExcuse(jobID string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	left := c.blows[jobID]
	c.blows[jobID] = max(left-1, 0)
	return left > 0
}

// endJob leaves alone a job that is being scheduled: purging one can crash Nomad 1.11 for good.
func (c *chaos) endJob(random *rand.Rand, purge bool) bool {
	alloc, jobs := c.victim(random, nomadtest.SpacesNamespace), c.cluster.API().Jobs()
	if alloc == nil {
		return false
	}
	evals, _, err := jobs.Evaluations(alloc.JobID, inSpaces)
	if err != nil || slices.ContainsFunc(evals, func(eval *api.Evaluation) bool { return eval.Status == api.EvalStatusPending }) {
		return false
	}
	c.excuse(alloc.JobID)
	_, _, err = jobs.Deregister(alloc.JobID, purge, &api.WriteOptions{Namespace: alloc.Namespace})
	return err == nil
}

func (c *chaos) killAgent(random *rand.Rand) bool {
	alloc := c.victim(random, nomadtest.SpacesNamespace)
	if alloc == nil {
		return false
	}
	c.excuse(alloc.JobID)
	return c.killTask(alloc, "dev")
}

func (c *chaos) killPlugin(random *rand.Rand) bool {
	alloc := c.victim(random, api.DefaultNamespace)
	return alloc != nil && c.killTask(alloc, "serve")
}

func (c *chaos) killTask(alloc *api.AllocationListStub, task string) bool {
	pids := processesWith(c.t, "NOMAD_ALLOC_ID="+alloc.ID, "NOMAD_TASK_NAME="+task)
	killAll(pids)
	return len(pids) > 0
}

// lossyLink hands every request to Nomad, and at times loses or holds back the reply.
type lossyLink struct {
	*httptest.Server
	dropping, delaying atomic.Bool
}

const longestSpell = 4 * time.Second

func startLossyLink(t *testing.T, n *nomadtest.Nomad) *lossyLink {
	t.Helper()
	link, transport := &lossyLink{}, http.DefaultTransport.(*http.Transport).Clone()
	transport.ForceAttemptHTTP2, transport.TLSClientConfig.NextProtos, transport.MaxIdleConnsPerHost = false, nil, 30
	check(t, api.ConfigureTLS(&http.Client{Transport: transport}, n.TLS))
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(n.Address))(t))
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ModifyResponse = link.meddle
	link.Server = httptest.NewServer(proxy)
	t.Cleanup(link.Close)
	return link
}

// meddle lets most reads through, or Yurt would never come to the writes whose replies matter most.
func (l *lossyLink) meddle(reply *http.Response) error {
	if reply.Request.Method == http.MethodGet && rand.N(8) > 0 {
		return nil
	}
	if l.delaying.Load() {
		time.Sleep(rand.N(longestSpell))
	}
	if l.dropping.Load() {
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (l *lossyLink) drop(random *rand.Rand) bool {
	l.CloseClientConnections() // the event stream among them
	return spell(&l.dropping, random)
}

func (l *lossyLink) delay(random *rand.Rand) bool { return spell(&l.delaying, random) }

func spell(on *atomic.Bool, random *rand.Rand) bool {
	on.Store(true)
	time.Sleep(time.Second + upTo(random, longestSpell-time.Second))
	on.Store(false)
	return true
}
