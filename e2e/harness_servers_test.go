package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// pair is two servers on one PostgreSQL and one cluster, behind a plain TCP load balancer.
type pair struct {
	Servers [2]*yurtServer
	URL     string // the balancer's
	Cluster *nomadtest.Cluster
	// Favourite gets every new connection for as long as it takes them. Without one, the servers take turns.
	Favourite atomic.Pointer[yurtServer]
}

func startPair(t testing.TB) *pair {
	t.Helper()
	cluster := nomadtest.StartCluster(t, printedPolicy(t, spacesNamespace...), nomadtest.Options{})
	return startPairOn(t, cluster, cluster.Env())
}

var spacesNamespace = []string{"--namespace", nomadtest.SpacesNamespace}

// ownAddress is on a loopback host of its own, so that nothing takes a server's port while it is down.
func ownAddress() string {
	return fmt.Sprintf("127.%d.%d.%d:7420", 1+rand.N(250), rand.N(250), 1+rand.N(250))
}

// startPairOn runs a pair that reaches the cluster as env says.
func startPairOn(t testing.TB, cluster *nomadtest.Cluster, env []string) *pair {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	p := &pair{URL: "http://" + listener.Addr().String(), Cluster: cluster}
	database := pgtest.URL(t)
	for i := range p.Servers {
		s := newServer(t, serverOptions{Flags: slices.Concat(spacesNamespace, []string{"--url", p.URL}), Env: env, Database: database, Listen: ownAddress()})
		if i > 0 {
			check(t, os.Mkdir(s.DataDir, 0o700))
			check(t, os.WriteFile(filepath.Join(s.DataDir, "secret.key"), []byte(contentOf(t, p.Servers[0].DataDir, "secret.key")), 0o600))
		}
		s.run(t)
		s.Nomad, p.Servers[i] = p.Cluster.API(), s
	}
	go p.balance(listener)
	return p
}

func (p *pair) balance(listener net.Listener) {
	for turn := 0; ; turn++ {
		outer, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer outer.Close()
			for _, s := range []*yurtServer{p.Favourite.Load(), p.Servers[turn%2], p.Servers[(turn+1)%2]} {
				if s == nil {
					continue
				}
				if inner, err := net.Dial("tcp", s.options.Listen); err == nil {
					protocol.Splice(outer, inner)
					return
				}
			}
		}()
	}
}

// Leader waits until a server does the background work, and returns it and the other.
func (p *pair) Leader(t testing.TB) (leader, follower *yurtServer) {
	t.Helper()
	await.Until(t, "one server leads", func() error {
		for i, s := range p.Servers {
			log := s.Output()
			if strings.LastIndex(log, "now does the background work") > max(strings.LastIndex(log, "Yurt is at"), strings.LastIndex(log, "lost the connection")) {
				leader, follower = s, p.Servers[1-i]
				return nil
			}
		}
		return fmt.Errorf("they printed\n%s\n%s", p.Servers[0].Output(), p.Servers[1].Output())
	})
	return leader, follower
}

// At is the same user, calling another address.
func (u *user) At(url string) *user {
	moved := *u
	moved.Client = &client.Client{URL: url, Token: u.Token}
	return &moved
}
