package nomadtest

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/nomad/local"
)

func TestFurtherClientRunsJobsAndLeaves(t *testing.T) {
	t.Parallel()
	n := Start(t, Options{})
	second := n.AddClient(t, local.ClientOptions{Name: "second", Pool: "gpu"})
	task := api.NewTask("idle", local.RawExec).SetConfig("command", "/bin/sleep").SetConfig("args", []string{"600"})
	job := api.NewServiceJob("idle", "idle", "global", 50).AddTaskGroup(api.NewTaskGroup("idle", 1).AddTask(task))
	job.NodePool = new("gpu")
	_, _, err := n.API().Jobs().Register(job, nil)
	check(t, err)
	if alloc := AwaitAllocation(t, n.API(), "idle", "running"); alloc.NodeID != second.ID {
		t.Errorf("the job runs on %s, want second", alloc.NodeName)
	}

	check(t, second.Stop(t.Context()))
	check(t, second.Remove(t.Context()))
	nodes, _, err := n.API().Nodes().List(nil)
	if err != nil || len(nodes) != 1 || nodes[0].Name != local.NodeName {
		t.Errorf("got %d nodes and %v, want the first alone", len(nodes), err)
	}
}
