package e2e

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// timings collects the durations of each kind of step in a benchmark.
type timings map[string][]time.Duration

func (m timings) measure(name string, step func()) {
	start := time.Now()
	step()
	m[name] = append(m[name], time.Since(start))
}

func (m timings) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name, samples := range m {
		slices.Sort(samples)
		b.ReportMetric(samples[len(samples)/2].Seconds()*1000, name+"-ms")
	}
}

// BenchmarkStart takes turns between a space and its own job submitted straight to
// Nomad. The bare job counts as started when its process dials a loopback port.
func BenchmarkStart(b *testing.B) {
	b.Run("local", func(b *testing.B) { benchmarkStart(b, sharedServer(b), "shell") })
	b.Run("cluster", func(b *testing.B) {
		s, _ := startOnCluster(b, nomadtest.Options{})
		benchmarkStart(b, s, s.Admin.NewTemplate(b, rawTemplate("", "")))
	})
}

func benchmarkStart(b *testing.B, s *yurtServer, template string) {
	ctx, me := b.Context(), s.Admin
	space := me.NewSpace(b, template)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(b)
	defer listener.Close()
	same, noAgent := copyJob(b, s, space, "same"), copyJob(b, s, space, "no-agent")
	same.TaskGroups[0].Tasks[0].Env["YURT_AGENT_URL"] = "http://" + listener.Addr().String()
	task := noAgent.TaskGroups[0].Tasks[0]
	task.Artifacts, task.Identities = nil, nil
	task.SetConfig("command", "/bin/bash").SetConfig("args", []string{"-c",
		fmt.Sprintf("trap exit INT; exec 3<>/dev/tcp/127.0.0.1/%d; read -u 3", listener.Addr().(*net.TCPAddr).Port)})
	must(me.Stop(ctx, space.ID, client.UntilSettled))(b)

	times := timings{}
	for b.Loop() {
		rest()
		times.measure("yurt-start", func() {
			must(me.Start(ctx, space.ID, client.UntilSettled))(b)
			must(me.Exec(ctx, space.ID, wire.Exec{Command: []string{"true"}}))(b)
		})
		rest()
		times.measure("yurt-stop", func() { must(me.Stop(ctx, space.ID, client.UntilSettled))(b) })
		runBare(b, s.Nomad, same, listener, times)
		runBare(b, s.Nomad, noAgent, listener, times)
	}
	times.report(b)
}

// rest lets Nomad release the last run's claims and finish its batched updates.
func rest() { time.Sleep(700 * time.Millisecond) }

func copyJob(b *testing.B, s *yurtServer, space wire.Space, id string) *api.Job {
	job, _, err := s.Nomad.Jobs().Info(space.Job.ID, &api.QueryOptions{Namespace: space.Job.Namespace})
	check(b, err)
	job.ID = &id
	return job
}

func runBare(b *testing.B, nomad *api.Client, job *api.Job, listener net.Listener, times timings) {
	var conn net.Conn
	job.SetMeta("run", strconv.FormatInt(time.Now().UnixNano(), 10))
	rest()
	times.measure(*job.ID+"-start", func() {
		_, _, err := nomad.Jobs().Register(job, nil)
		check(b, err)
		conn = must(listener.Accept())(b)
	})
	defer conn.Close()
	rest()
	times.measure(*job.ID+"-stop", func() {
		_, _, err := nomad.Jobs().Deregister(*job.ID, false, &api.WriteOptions{Namespace: *job.Namespace})
		check(b, err)
		for options := (&api.QueryOptions{Namespace: *job.Namespace}); ; {
			allocs, meta, err := nomad.Jobs().Allocations(*job.ID, false, options)
			check(b, err)
			if !slices.ContainsFunc(allocs, func(a *api.AllocationListStub) bool { return a.ClientStatus != api.AllocClientStatusComplete }) {
				return
			}
			options.WaitIndex = meta.LastIndex
		}
	})
}
