package e2e

import (
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/nomad/local"
)

func TestBrowserCluster(t *testing.T) {
	t.Parallel()
	s := startOnTwoNodes(t, twoNodeOptions{NodePolicy: "--nodes"})
	spaces := s.spacesOnSecond(t, rawTemplate("", ""), homeByPath)
	free, rooted := spaces[0], spaces[1]
	b := signedIn(t, s.NewUser(t, "admin"))

	b.Visit("/cluster")
	b.See("#node-"+s.Second.ID, rooted.Name+"@admin")
	b.Tolerate("422")
	b.Fill("Name", "big ones")
	b.Press("Create pool")
	b.See(".fault", "letters, digits")
	b.Fill("Name", "gpu")
	b.Press("Create pool")
	b.See("#node-pool-gpu", "0 of 0 in service")
	third := s.Cluster.AddClient(t, local.ClientOptions{Name: "third", Pool: "gpu"})
	b.See("#node-"+third.ID, "In service")
	b.Audit("cluster")
	check(t, third.Remove(t.Context()))
	b.See("#node-pool-gpu", "0 of 0 in service")
	if rows := b.Count("#nodes tbody tr"); rows != 2 {
		t.Errorf("got %d nodes after the third has left", rows)
	}

	b.Press("second")
	b.Press("Drain…")
	b.See("#moving", free.Name)
	b.See("#stranded", `Its host volume "home" is on the node's disk`)
	b.Audit("node-drain")
	b.Press("Drain the node")
	b.See(".header", "Out of service")
	s.Admin.AwaitOn(t, free.ID, local.NodeName, "default")
	s.Admin.Await(t, rooted.ID, wire.Stopped, "cannot move")
	b.Press("Put in service")
	b.See(".header", "Take out of service")
	b.Audit("node")

	b.Press("All that run or last ran here")
	b.See("#spaces table", rooted.Name)
	if rows := b.Count("#spaces tbody tr"); rows != 1 {
		t.Errorf("got %d spaces of the second node, want the one that stayed", rows)
	}
	b.Audit("spaces-filtered")
	inPage[bool](b, "choosing a state", `() => {
		const state = document.querySelector("select[name=state]");
		state.value = "running";
		state.dispatchEvent(new Event("input", {bubbles: true}));
	}`)
	b.See("main", "No space matches")
	b.Visit("/cluster/join?pool=gpu")
	b.See("main", `node_pool = "gpu"`)
	b.Audit("node-add")
}
