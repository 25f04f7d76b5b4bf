package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/yurt-spaces/yurt/agent"
	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

const (
	dashboards = 200
	// A window holds two of the reconciler's sweeps.
	idleWindows, idleWindow = 3, 10 * time.Second
	envAgentsOf             = "E2E_BE_AGENTS_OF"
)

var fleetSize = flag.Int("agents", 5000, "how many agents the benchmark simulates")

// Given a server's URL in this variable, the test program is an agent for each identity in its input, until that ends.
func init() {
	url := os.Getenv(envAgentsOf)
	if url == "" {
		return
	}
	for identities := bufio.NewScanner(os.Stdin); identities.Scan(); {
		agent.Simulate(url, identities.Text(), idleSpace)
	}
	os.Exit(0)
}

// idleSpace never reads the same twice, as an editor that is left open does not.
func idleSpace(string) ([]int, protocol.Usage) {
	return []int{3000}, protocol.Usage{CPU: rand.Float64() / 50, Memory: 500<<20 + rand.Int64N(2<<20), MemoryLimit: 2 << 30, Disk: 1 << 30, DiskLimit: 10 << 30}
}

// benchFleet measures a real server. The agents are the real code in one process, and Nomad is a stand-in.
func benchFleet(b *testing.B, t *table) {
	n := nomadtest.Start(b, nomadtest.Options{ServerOnly: true})
	nomad := startStandIn(b, n.Address)
	p := populate(b, nomad.URL, n.Token, dashboards)
	empty := figure{[]float64{p.residentMB(b)}, "MB"}
	p.grow(b, *fleetSize, func(space *model.Space) {
		space.Wanted, space.State, space.Reason = model.WantRunning, wire.Running, wire.AllWell
		space.Run, space.SubmittedRun, space.ReadyRun = 1, 1, 1
		space.AllocID, space.Node, space.NodeID, space.NodePool = model.NewID(), "node", "node", "default"
	})
	startAgents(b, p.URL, nomad.run(b, p))

	times, disturbed := timings{}, figure{unit: "spaces"}
	for round := range 3 {
		if round > 0 {
			p.Signal(b, syscall.SIGTERM)
		}
		began := model.Now()
		times.measure("back", func() {
			p.Start(b)
			p.profile(b, fmt.Sprint("restart-", round), 3)
			p.awaitFleet(b)
		})
		disturbed.samples = append(disturbed.samples, float64(p.changedSince(b, began)))
	}
	p.openDashboards(b)
	memory, cpu := p.atRest(b)
	stop := p.keepChanging(b)
	p.profile(b, "fleet-reads", 4)
	requests := inMilliseconds(hammer(b, p.URL, p.anyRead, 5*time.Second))
	stop()
	memory.samples = append(memory.samples, p.residentMB(b))

	label := fmt.Sprintf("Simulated, %s agents and %d dashboards: ", humanize.Comma(int64(*fleetSize)), dashboards)
	t.add(row{label + "memory", memory, "with none", empty, "600 MB", ""})
	t.add(row{measure: label + "idle CPU", figure: cpu, target: "10% of a core"})
	t.add(row{measure: label + "a read, amid changes", figure: requests, target: "p95 of 20 ms"})
	t.add(row{measure: "Simulated: all back after a restart", figure: inMilliseconds(times["back"]), target: "30,000 ms"})
	t.add(row{measure: "Simulated: shown as not running meanwhile", figure: disturbed})
}

func startAgents(b *testing.B, url string, identities []string) {
	agents := exec.Command(must(os.Executable())(b))
	agents.Env = []string{envAgentsOf + "=" + url, "PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
	input := must(agents.StdinPipe())(b)
	check(b, agents.Start())
	b.Cleanup(func() {
		input.Close()
		check(b, agents.Wait())
	})
	must(fmt.Fprintln(input, strings.Join(identities, "\n")))(b)
}

func (p *population) awaitFleet(b *testing.B) {
	await.Until(b, "every space is connected and running", func() error {
		for _, metric := range []string{"yurt_agents_connected", `yurt_spaces{state="running"}`} {
			if count := p.gauge(b, metric); int(count) < len(p.spaces) {
				time.Sleep(500 * time.Millisecond) // counting takes the server's time
				return fmt.Errorf("%s is %v", metric, count)
			}
		}
		return nil
	})
}

// changedSince counts the spaces whose state or reason has been rewritten.
func (p *population) changedSince(b *testing.B, since time.Time) (count int) {
	for _, space := range must(p.db.Read(b.Context()).ScheduledSpaces())(b) {
		if space.UpdatedAt.After(since) {
			count++
		}
	}
	return count
}

// openDashboards has most people watch their own list, a quarter one space, and a few admins everyone's list.
func (p *population) openDashboards(b *testing.B) {
	for i, person := range p.people {
		path := "/spaces"
		switch {
		case i%20 == 0:
			person, path = p.Admin, "/spaces?all=true"
		case i%4 == 1:
			path += "/" + p.spaces[i].ID + anyOf([]string{"/timeline", "/details", "/usage"})
		}
		stream := openPage(b, http.DefaultClient, person, path, "text/event-stream")
		awaitEvent(b, stream)
		go io.Copy(io.Discard, stream) //nolint:errcheck // it ends with the benchmark
	}
}

func (p *population) atRest(b *testing.B) (memory, cpu figure) {
	memory.unit, cpu.unit = "MB", "% of a core"
	time.Sleep(idleWindow) // the reconciler looks at every space once after a start
	p.profile(b, "fleet-idle", 25)
	for range idleWindows {
		before := p.cpuSeconds(b)
		time.Sleep(idleWindow)
		cpu.samples = append(cpu.samples, 100*(p.cpuSeconds(b)-before)/idleWindow.Seconds())
		memory.samples = append(memory.samples, p.residentMB(b))
	}
	return memory, cpu
}

// anyRead is someone asking for one of their spaces, for their list, or as an admin for any page of everyone's.
func (p *population) anyRead() (*user, string) {
	i := rand.N(len(p.spaces))
	switch owner := p.people[i%len(p.people)]; rand.N(3) {
	case 0:
		return owner, "/api/v1/spaces/" + p.spaces[i].Name
	case 1:
		return owner, pagePath
	}
	return p.Admin, pagePath + "&all=true" + p.anyCursor(len(p.spaces)-100)
}
