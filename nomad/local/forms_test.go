//go:build unix

package local_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// keepsHome writes in a home, stops the whole node, and finds the file again on the node that it returns.
func keepsHome(t *testing.T, opts local.Options) (*local.Node, space) {
	t.Helper()
	node := start(t, opts)
	home := makeHome(t, node)
	runSpace(t, node, "dev", home).want(t, "echo kept > note", "")
	check(t, node.Stop(t.Context()))

	form := opts.Driver
	opts.Driver = ""
	again := start(t, opts)
	if again.Form.Driver != form || again.Token != node.Token {
		t.Fatalf("the form or the token changed: %+v, then %+v", node.Form, again.Form)
	}
	dev := runSpace(t, again, "dev", home)
	dev.want(t, "cat note", "kept")
	return again, dev
}

func seesAgent(t *testing.T, node *local.Node, dev space) {
	t.Helper()
	listener, err := net.Listen("unix", node.AgentSocket)
	check(t, err)
	defer listener.Close()
	dev.want(t, "test -S /yurt/agent.sock && ! touch /yurt/new 2>/dev/null && /yurt/yurt-agent", "agent")
}

func TestRawExecForm(t *testing.T) {
	t.Parallel()
	_, dev := keepsHome(t, options(t, local.RawExec))
	dev.want(t, `echo "$YURT_TEST_SECRET"`, "") // TestWithoutRoot sets it
}

func TestDockerForm(t *testing.T) {
	t.Parallel()
	docker := nomadtest.StartDocker(t)
	opts := options(t, local.Docker)
	opts.Docker = docker.Endpoint
	node, dev := keepsHome(t, opts)
	if node.Form.OwnNetwork {
		t.Error("OwnNetwork is true under a Docker without a bridge")
	}
	seesAgent(t, node, dev)
}

func TestExecForm(t *testing.T) {
	t.Parallel()
	opts := options(t, local.Exec)
	node, dev := keepsHome(t, opts)
	seesAgent(t, node, dev)

	t.Run("is fit for work", func(t *testing.T) {
		for script, want := range map[string]string{
			`getent passwd $(id -un) | cut -d: -f6,7`:                      node.Form.Home + ":/bin/bash",
			`echo 'int main(){}' > a.c && cc a.c && ./a.out && echo built`: "built",
			`git init -q repo 2>/dev/null && git -C repo status --short`:   "",
			`echo a b | awk '{print $2}' > /tmp/x && cat /var/tmp/x`:       "b",
			`getent hosts 127.0.0.1 | grep -c localhost`:                   "1",
			`test -s /etc/resolv.conf && ls /etc/ssl/certs/*.crt >/tmp/x`:  "",
			`bash -ic 'echo "$PS1"' 2>/dev/null | grep -c space`:           "1",
			`test ! -w /usr/bin -a ! -w /etc/passwd -a ! -e /etc/shadow`:   "",
			`grep CapEff /proc/self/status | tr -d '\t0'`:                  "CapEff:",
		} {
			dev.want(t, script, want)
		}
	})
	t.Run("keeps a mounted home from deletion", func(t *testing.T) {
		wantError(t, node.API().CSIVolumes().DeleteOpts(&api.CSIVolumeDeleteRequest{ExternalVolumeID: "home"}, nil), "still mounted")
		dev.want(t, "cat note", "kept")
	})
	t.Run("restores a snapshot and grows it", func(t *testing.T) {
		volumes := node.API().CSIVolumes()
		reply, _, err := volumes.CreateSnapshot(&api.CSISnapshot{SourceVolumeID: "home", PluginID: local.PluginID, Name: "before"}, nil)
		check(t, err)
		dev.want(t, "echo later > note", "")
		restored := nomadtest.HomeVolume("restored", local.PluginID)
		restored.SnapshotID = reply.Snapshots[0].ID
		for _, restored.RequestedCapacityMin = range []int64{1 << 20, 1 << 30} {
			_, _, err = volumes.Create(restored, nil)
			check(t, err)
			got, _, err := volumes.Info("restored", nil)
			if check(t, err); got.Capacity != restored.RequestedCapacityMin {
				t.Errorf("capacity is %d, want %d", got.Capacity, restored.RequestedCapacityMin)
			}
		}
		runSpace(t, node, "copy", "restored").want(t, "cat note && touch note new", "kept")
	})
	t.Run("is adopted with its plugin untouched", func(t *testing.T) {
		before := nomadtest.AwaitAllocation(t, node.API(), "yurt-csi-"+local.PluginID, "running")
		adopted, err := local.Prepare(opts)
		check(t, err)
		check(t, adopted.Start(t.Context()))
		if after := nomadtest.AwaitAllocation(t, node.API(), before.JobID, "running"); after.ID != before.ID || *after.Job.Version != *before.Job.Version {
			t.Error("the plugin was replaced")
		}
	})
	t.Run("has room for fifty small spaces", func(t *testing.T) {
		task := api.NewTask("dev", local.Exec).SetConfig("command", "/bin/true").Require(&api.Resources{CPU: new(100), MemoryMB: new(16)})
		job := api.NewServiceJob("many", "many", "global", 50).AddTaskGroup(api.NewTaskGroup("dev", 50).AddTask(task))
		plan, _, err := node.API().Jobs().Plan(job, false, nil)
		if check(t, err); len(plan.FailedTGAllocs) > 0 {
			t.Errorf("exhausted: %v", plan.FailedTGAllocs["dev"].DimensionExhausted)
		}
	})

	check(t, node.Stop(t.Context()))
	check(t, os.RemoveAll(opts.Dir)) // fails on any mount that is left
}

// BenchmarkFirstSpace times an empty folder to a running space with a home.
func BenchmarkFirstSpace(b *testing.B) {
	for _, driver := range []string{local.Exec, local.Docker, local.RawExec} {
		b.Run(driver, func(b *testing.B) {
			opts := options(b, driver)
			if driver == local.Docker {
				opts.Docker = nomadtest.StartDocker(b).Endpoint
			}
			for run := 0; b.Loop(); run++ {
				opts.Dir = filepath.Join(filepath.Dir(opts.Dir), fmt.Sprint(run))
				node := start(b, opts)
				runSpace(b, node, "dev", makeHome(b, node))
				b.StopTimer()
				check(b, node.Stop(b.Context()))
				b.StartTimer()
			}
		})
	}
}
