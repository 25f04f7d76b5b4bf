package e2e

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

var (
	soakOperations = flag.Int("operations", 0, "how many operations TestSoak runs; with none it is skipped")
	soakFaults     = flag.Int("faults", 100, "how many faults TestSoak spreads over them")
	soakUsers      = flag.Int("users", 8, "how many users share them")
)

func TestSoak(t *testing.T) {
	if *soakOperations == 0 {
		t.Skip("`make soak` runs this")
	}
	t.Run("SQLite", func(t *testing.T) { soak(t, chaosOptions{Users: *soakUsers, Database: onSQLite}) })
	t.Run("PostgreSQL", func(t *testing.T) { soak(t, chaosOptions{Users: *soakUsers, Doubled: true}) })
}

// soak has all of its kills in the first round, since a new process hides what the old one leaked.
// The same processes then serve the whole of the longer second round, and are measured empty before and after it.
func soak(t *testing.T, options chaosOptions) {
	c, began := startChaos(t, options), time.Now()
	defer c.chart()()
	early, earlyFaults := *soakOperations*2/5, *soakFaults*2/5
	c.round(early, earlyFaults, append([]fault{serverKill, serverKill, serverKill}, allFaults...))
	if c.judge(); t.Failed() {
		return
	}
	c.empty()
	var before []gauges
	for _, s := range c.servers {
		before = append(before, c.gauges(s, true))
	}

	c.round(*soakOperations-early, *soakFaults-earlyFaults, otherFaults)
	c.judge()
	c.empty()
	for i, s := range c.servers {
		var after gauges
		if err := persist(func() error { after = c.gauges(s, true); return leaks(before[i], after) }); err != nil {
			profile := must(c.get(s, "/debug/pprof/goroutine?debug=1"))(t)
			t.Errorf("server %d: %v\n%s", i+1, err, must(io.ReadAll(profile))(t))
			profile.Close()
		}
		t.Logf("server %d, empty\nbefore: %s\nafter:  %s", i+1, before[i], after)
	}
	t.Logf("in %s:%s", time.Since(began).Round(time.Second), c.tally())
}

// empty deletes every space and the volumes that were kept from warm ones, after which Nomad must hold nothing.
func (c *chaos) empty() {
	c.eachSpace((*worker).delete)
	c.eraseStrays()
	check(c.t, persistFor(erasurePatience, c.checkNoVolumes))
	c.judge()
	if left := must(c.admin.Spaces(c.t.Context(), wire.SpaceQuery{All: true}))(c.t); len(left) > 0 {
		c.t.Errorf("nobody was told of the spaces %+v", left)
	}
	for _, w := range c.workers {
		w.ledger = nil
	}
}

func (c *chaos) checkNoVolumes() error {
	left, err := c.admin.Volumes(c.t.Context(), true)
	if len(left) > 0 {
		return fmt.Errorf("these volumes outlive their spaces: %+v", left)
	}
	return err
}

// gauges are a server's metrics that have no labels.
type gauges map[string]float64

const startedAt, heapBytes = "process_start_time_seconds", "go_memstats_heap_alloc_bytes"

// leakAllowance leaves room for pools of connections and for caches to fill.
var leakAllowance = map[string]int{"go_goroutines": 10, "process_open_fds": 16, heapBytes: 2 << 20}

func (g gauges) String() string {
	return fmt.Sprintf("%5.1f MiB heap %5.1f MiB resident %4.0f goroutines %4.0f open files %3.0f agents",
		g[heapBytes]/(1<<20), g["process_resident_memory_bytes"]/(1<<20), g["go_goroutines"], g["process_open_fds"], g["yurt_agents_connected"])
}

func leaks(before, after gauges) (err error) {
	if before[startedAt] == 0 || before[startedAt] != after[startedAt] {
		return errors.New("the two readings are not of one process")
	}
	for name, allowance := range leakAllowance {
		if after[name] > before[name]+float64(allowance) {
			err = errors.Join(err, fmt.Errorf("%s grew from %.0f to %.0f", name, before[name], after[name]))
		}
	}
	return err
}

func (c *chaos) get(s *yurtServer, path string) (io.ReadCloser, error) {
	request := must(http.NewRequestWithContext(c.t.Context(), http.MethodGet, s.URL+path, nil))(c.t)
	request.Header.Set("Authorization", "Bearer "+c.admin.Token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	return reply.Body, nil
}

// gauges is empty while the server is down. At rest, idle connections and garbage are cleared away first.
func (c *chaos) gauges(s *yurtServer, atRest bool) gauges {
	if atRest {
		c.link.CloseClientConnections()
		http.DefaultClient.CloseIdleConnections()
	}
	read := gauges{}
	body, err := c.get(s, "/metrics")
	if err != nil {
		return read
	}
	defer body.Close()
	for lines := bufio.NewScanner(body); lines.Scan(); {
		name, value := "", 0.0
		if _, err := fmt.Sscan(lines.Text(), &name, &value); err == nil {
			read[name] = value
		}
	}
	if atRest {
		c.liveHeap(s) // what a sync.Pool holds outlasts one collection
		read[heapBytes] = c.liveHeap(s)
	}
	return read
}

var heapInProfile = regexp.MustCompile(`# HeapAlloc = (\d+)`)

// liveHeap is read straight after a collection. The metric would count the garbage of the requests that follow it.
func (c *chaos) liveHeap(s *yurtServer) float64 {
	profile := must(c.get(s, "/debug/pprof/heap?gc=1&debug=1"))(c.t)
	defer profile.Close()
	return must(strconv.ParseFloat(string(heapInProfile.FindSubmatch(must(io.ReadAll(profile))(c.t))[1]), 64))(c.t)
}

// chart prints each server's gauges at intervals, until it is told to stop.
func (c *chaos) chart() (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(20 * time.Second); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				for i, s := range c.servers {
					if g := c.gauges(s, false); len(g) > 0 {
						c.t.Logf("%s server %d, up %4.0f s: %s", now.Format(time.TimeOnly), i+1, float64(now.Unix())-g[startedAt], g)
					}
				}
			}
		}
	}()
	return func() { cancel(); <-stopped }
}
