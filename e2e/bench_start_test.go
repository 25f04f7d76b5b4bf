package e2e

import (
	"fmt"
	"math/rand/v2"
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

const startRounds = 15

// benchStartLocal and benchStartCluster take turns between a space and its own job submitted
// straight to Nomad. The bare job counts as started when its process dials a loopback port.
func benchStartLocal(b *testing.B, t *table) {
	benchStart(b, t, "local mode", sharedServer(b), "shell")
}

func benchStartCluster(b *testing.B, t *table) {
	s, _ := startOnCluster(b, nomadtest.Options{})
	benchStart(b, t, "on a cluster", s, s.Admin.NewTemplate(b, rawTemplate("", "")))
}

func benchStart(b *testing.B, t *table, where string, s *yurtServer, template string) {
	ctx, me := b.Context(), s.Admin
	space := me.NewSpace(b, template)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(b)
	defer listener.Close()
	same, noAgent := copyJob(b, s, space, "same"), agentless(b, s, space, listener)
	same.TaskGroups[0].Tasks[0].Env["YURT_AGENT_URL"] = "http://" + listener.Addr().String()
	must(me.Stop(ctx, space.ID, client.UntilSettled))(b)

	times := timings{}
	for range startRounds {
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
	start, stop := inMilliseconds(times["yurt-start"]), inMilliseconds(times["yurt-stop"])
	t.add(row{"Start to first command, " + where, start, "the same job on Nomad", inMilliseconds(times["same-start"]), "1.15 ×", ""})
	t.add(row{"The same", start, "a bare job", inMilliseconds(times["bare-start"]), "1.5 ×", "13 ×"})
	t.add(row{"Stop, " + where, stop, "the same job on Nomad", inMilliseconds(times["same-stop"]), "1.15 ×", "13 ×"})
}

// agentless is a space's job with a shell in the agent's place, which dials the listener.
func agentless(b *testing.B, s *yurtServer, space wire.Space, listener net.Listener) *api.Job {
	job := copyJob(b, s, space, "bare")
	task := job.TaskGroups[0].Tasks[0]
	task.Artifacts, task.Identities = nil, nil
	task.SetConfig("command", "/bin/bash").SetConfig("args", []string{"-c",
		fmt.Sprintf("trap exit INT; exec 3<>/dev/tcp/127.0.0.1/%d; read -u 3", listener.Addr().(*net.TCPAddr).Port)})
	return job
}

// rest lets Nomad release the last run's claims and finish its batched updates. A node sends
// those every 200 ms, so after a fixed rest each contender would always meet the same part of that wait.
func rest() { time.Sleep(600*time.Millisecond + rand.N(200*time.Millisecond)) }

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
