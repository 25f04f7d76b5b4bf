package e2e

import (
	"flag"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

var chaosSeed = flag.Uint64("seed", 1, "chooses the operations and the faults of the fault tests")

func TestOperationsSurviveFaults(t *testing.T) {
	t.Parallel()
	c := startChaos(t, chaosOptions{Users: 4})
	c.round(48, len(allFaults), allFaults)
	c.judge()
	if !t.Failed() {
		c.eraseStrays()
		check(t, persistFor(erasurePatience, c.checkNothingUnknown))
		c.showThatEachCheckCanFail()
	}
	t.Log(c.tally())
}

// chaos is an installation whose users work while things break. Each user keeps a ledger
// of what Yurt has acknowledged, and in the end Yurt and Nomad are held against those.
type chaos struct {
	t       *testing.T
	random  *rand.Rand
	cluster *nomadtest.Cluster
	second  *local.Client // nil with one node
	link    *lossyLink
	servers []*yurtServer
	admin   *user
	workers []*worker
	// The templates: a home on the storage plugin, with a warm pool, and one on a node's own disk.
	onPlugin, onNode string

	mu     sync.Mutex
	blows  map[string]int // by job ID: each excuses one failure of its space
	counts map[string]int
}

type chaosOptions struct {
	Users int
	// Doubled is two servers on PostgreSQL and two nodes, in place of one of each.
	Doubled  bool
	Database string // of a single server, as in serverOptions
}

const chaosPoolSize = 2

var (
	markVariable  = `variable "mark" { default = "warm" }` + "\n"
	onNodeHCL     = rawTemplate(markVariable+`volume "home" { type = "host" }`, "env {\nHOME = \"${NOMAD_META_yurt_volume_home}\"\nMARK = var.mark\n}")
	toolsReadable = fmt.Sprintf("host_volume %q { policy = \"read\" }\n", local.ToolsVolume)
	onPluginHCL   = markVariable + `
volume "home" {
  type      = "csi"
  plugin_id = "yurt-dir"
}
job "j" {
  group "g" {
    volume "home" {
      type            = "csi"
      source          = "home"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    volume "tools" {
      type      = "host"
      source    = "usr"
      read_only = true
    }
    task "dev" {
      driver = "exec"
      config {}
      env {
        HOME = "/data"
        MARK = var.mark
      }
      volume_mount {
        volume      = "home"
        destination = "/data"
      }
      volume_mount {
        volume      = "tools"
        destination = "/usr"
        read_only   = true
      }
      resources {
        cpu    = 10
        memory = 128
      }
    }
  }
}`
)

func startChaos(t *testing.T, options chaosOptions) *chaos {
	t.Helper()
	needs.Root(t)
	t.Logf("-seed=%d", *chaosSeed)
	c := &chaos{t: t, random: rand.New(rand.NewPCG(*chaosSeed, 0)), blows: map[string]int{}, counts: map[string]int{}}
	c.cluster = nomadtest.StartCluster(t, printedPolicy(t, spacesNamespace...)+toolsReadable, nomadtest.Options{CSI: true})
	c.link = startLossyLink(t, c.cluster.Nomad)
	env := []string{"NOMAD_ADDR=" + c.link.URL, "NOMAD_TOKEN=" + c.cluster.RestrictedToken}
	if options.Doubled {
		c.second = c.cluster.AddClient(t, local.ClientOptions{Name: "second"})
		p := startPairOn(t, c.cluster, env)
		c.servers, c.admin = p.Servers[:], p.Servers[0].Admin.At(p.URL)
	} else {
		s := startServer(t, serverOptions{Flags: spacesNamespace, Env: env, Listen: ownAddress(), Database: options.Database})
		c.servers, c.admin = []*yurtServer{s}, s.Admin
	}
	c.onPlugin, c.onNode = c.admin.NewTemplate(t, onPluginHCL), c.admin.NewTemplate(t, onNodeHCL)
	for _, template := range []string{c.onPlugin, c.onNode} {
		must(c.admin.OpenTemplate(t.Context(), template))(t)
	}
	for i := range options.Users {
		member := c.servers[0].NewUser(t, "member").At(c.admin.URL)
		c.workers = append(c.workers, &worker{chaos: c, user: member, random: rand.New(rand.NewPCG(*chaosSeed, uint64(i+1)))})
	}
	return c
}

// round spreads faults evenly over operations, and returns when all of both are over.
// A fault begins while others last, unless they would break the same thing.
func (c *chaos) round(operations, faults int, kinds []fault) {
	keepWarm(c.t, c.admin, c.onPlugin, chaosPoolSize)
	var busy sync.WaitGroup
	turns := make(chan struct{})
	for _, w := range c.workers {
		busy.Go(func() { w.work(turns) })
	}
	nextFault, stop := iter.Pull(deal(c.random, kinds))
	defer stop()
	broken, begun := map[string]*sync.Mutex{}, 0
	for done := range operations {
		turns <- struct{}{}
		for ; begun < min(done*(faults+1)/operations, faults) || done == operations-1 && begun < faults; begun++ {
			kind, _ := nextFault()
			if broken[kind.breaks] == nil {
				broken[kind.breaks] = new(sync.Mutex)
			}
			part, random := broken[kind.breaks], rand.New(rand.NewPCG(c.random.Uint64(), 0))
			part.Lock()
			busy.Go(func() {
				defer part.Unlock()
				c.inflict(kind, random)
			})
		}
	}
	close(turns)
	busy.Wait()
	check(c.t, persist(func() error {
		return errorOf(c.admin.ResizePool(c.t.Context(), c.onPlugin, wire.PoolSize{}, client.NoWait))
	}))
}

// deal shuffles a deck again each time that it runs out, so that even a short run meets every card.
func deal[T any](random *rand.Rand, deck []T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			for _, i := range random.Perm(len(deck)) {
				if !yield(deck[i]) {
					return
				}
			}
		}
	}
}

func (c *chaos) count(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[what]++
}

func (c *chaos) tally() (text string) {
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		text += fmt.Sprintf("\n%5d  %s", c.counts[what], what)
	}
	return text
}
