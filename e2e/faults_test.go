package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// processesWith finds processes by variables of their environment, given as NAME=value.
func processesWith(t *testing.T, variables ...string) (pids []int) {
	t.Helper()
	environments := must(filepath.Glob("/proc/[0-9]*/environ"))(t)
	if len(environments) == 0 {
		needs.Missing(t, "Linux's /proc")
	}
	for _, path := range environments {
		environment, _ := os.ReadFile(path)
		if !slices.ContainsFunc(variables, func(variable string) bool { return !bytes.Contains(environment, []byte(variable+"\x00")) }) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(path))))(t))
		}
	}
	return pids
}

func killAll(pids []int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended with its parent
	}
}

// powerOff ends the processes of a space as its machine's death would, with no word to Nomad.
func powerOff(t *testing.T, space wire.Space) {
	t.Helper()
	killAll(processesWith(t, "NOMAD_JOB_ID="+space.Job.ID))
}

// awaitNonePending comes before a node is silenced. An agent connects before Nomad
// hears that its task runs, and Nomad gives up on what it takes for pending.
func awaitNonePending(t *testing.T, nomad *api.Client) {
	t.Helper()
	await.Until(t, "Nomad knows that every task runs", func() error {
		allocs, _, err := nomad.Allocations().List(inSpaces)
		if slices.ContainsFunc(allocs, func(alloc *api.AllocationListStub) bool { return alloc.ClientStatus == api.AllocClientStatusPending }) {
			return errors.New("an allocation is pending")
		}
		return err
	})
}

// cutOff silences the node until cluster.Start, or until the test ends and its spaces are to be deleted.
func cutOff(t *testing.T, cluster *nomadtest.Cluster) {
	t.Helper()
	awaitNonePending(t, cluster.API())
	check(t, cluster.StopClient(t.Context()))
	t.Cleanup(func() { check(t, cluster.Start(context.Background())) })
}

func wantAllocs(t *testing.T, s *yurtServer, space wire.Space, want int) {
	t.Helper()
	if allocs, _, err := s.Nomad.Jobs().Allocations(space.Job.ID, true, inSpaces); err != nil || len(allocs) != want {
		t.Errorf("space %s has had %d allocations (%v), want %d", space.Name, len(allocs), err, want)
	}
}

func TestANodeIsCutOffAndReturns(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{Impatient: true})
	ctx, me := t.Context(), s.Admin
	mounting := strings.Replace(homeByPath, "task", "volume \"home\" {\ntype = \"host\"\nsource = \"home\"\n}\ntask", 1)
	claimed, template := me.BeginSpace(t, me.NewTemplate(t, mounting)), me.NewTemplate(t, homeByPath)
	byPath, restarted := me.NewSpace(t, template), me.NewSpace(t, template)
	me.Await(t, claimed.ID, wire.Running, "")
	me.Sh(t, restarted.ID, "echo kept > note")

	cutOff(t, cluster)
	for _, space := range []wire.Space{claimed, byPath, restarted} {
		me.Await(t, space.ID, wire.Running, "node local is out of contact")
		me.Sh(t, space.ID, "true")
	}
	must(me.Restart(ctx, restarted.ID, client.NoWait))(t)
	me.Await(t, restarted.ID, wire.Starting, "may still be running it")
	finding := me.AwaitFindings(t, wire.SilentNode)[0]
	wantRefusal(t, me.Fix(ctx, finding.ID, wire.Fix{}), 409, "The machine is up")
	wantAllocs(t, s, restarted, 1)

	check(t, cluster.Start(ctx))
	for _, space := range []wire.Space{claimed, byPath} {
		me.Await(t, space.ID, wire.Running, "Ready")
	}
	me.Await(t, restarted.ID, wire.Running, "Ready")
	wantText(t, me.Sh(t, restarted.ID, "cat note"), "kept")
	wantAllocs(t, s, claimed, 1)
	wantAllocs(t, s, byPath, 1)
	me.AwaitFindings(t)
}

func TestAnAdminConfirmsThatANodeIsGone(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{Impatient: true})
	ctx, me := t.Context(), s.Admin
	template := me.NewTemplate(t, homeByPath)
	left, stopped, deleted, abandoned := me.NewSpace(t, template), me.NewSpace(t, template), me.NewSpace(t, template), me.NewSpace(t, template)
	me.Sh(t, abandoned.ID, "echo precious > note")
	me.Sh(t, left.ID, "echo kept > note")

	cutOff(t, cluster)
	for _, space := range []wire.Space{left, stopped, deleted, abandoned} {
		powerOff(t, space)
	}
	for _, space := range []wire.Space{left, stopped, deleted, abandoned} {
		me.Await(t, space.ID, wire.Starting, "The space is not moved")
	}
	must(me.Stop(ctx, stopped.ID, client.NoWait))(t)
	must(me.DeleteKeepingVolumes(ctx, deleted.ID, client.NoWait))(t)
	must(me.Delete(ctx, abandoned.ID, client.NoWait))(t)
	me.Await(t, stopped.ID, wire.Stopping, "out of contact")
	me.Await(t, deleted.ID, wire.Deleting, "out of contact")

	me.CLI(t, "doctor", "fix", me.AwaitFindings(t, wire.SilentNode)[0].ID, "--yes")
	me.Await(t, stopped.ID, wire.Stopped, "")
	awaitGone(t, me, deleted.ID)
	me.Await(t, left.ID, wire.Starting, "Waiting for a node: no node is in service")
	wantText(t, me.Timeline(t, left.ID), "Confirmed that node local is gone")

	// Only its node could erase the volume.
	me.CLI(t, "doctor", "fix", me.AwaitFindings(t, wire.StuckDeletion)[0].ID, "--yes")
	awaitGone(t, me, abandoned.ID)
	me.AwaitFindings(t)

	check(t, cluster.Start(ctx))
	me.Await(t, left.ID, wire.Running, "Ready")
	wantText(t, me.Sh(t, left.ID, "cat note"), "kept")
	choice := map[string]wire.VolumeChoice{"home": {Volume: abandoned.Volumes[0].Volume}}
	must(me.Update(ctx, left.ID, wire.Update{Volumes: choice}, client.UntilSettled))(t)
	wantText(t, me.Sh(t, left.ID, "cat note"), "precious")
}

func TestAStaleClaimIsReleased(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s, cluster := startOnCluster(t, nomadtest.Options{})
	ctx, me := t.Context(), s.Admin
	cloud := cluster.StartCloud(t, time.Minute) // longer than the doctor's patience
	mount := "volume \"home\" {\ntype = \"csi\"\nsource = \"home\"\naccess_mode = \"single-node-writer\"\nattachment_mode = \"file-system\"\n}\ntask"
	spec := fmt.Sprintf("volume \"home\" {\ntype = \"csi\"\nplugin_id = \"cloud\"\nsecrets { api_key = %q }\n}", nomadtest.CloudSecretValue)
	space := me.NewSpace(t, me.NewTemplate(t, strings.NewReplacer("task", mount, "raw_exec", "exec").Replace(rawTemplate(spec, ""))))
	before, _, err := s.Nomad.CSIVolumes().Info(space.Volumes[0].ID, inSpaces)
	check(t, err)
	wantReleased := func() {
		t.Helper()
		me.AwaitFindings(t)
		after, _, err := s.Nomad.CSIVolumes().Info(before.ID, inSpaces)
		if err != nil || len(after.WriteAllocs) > 0 || after.ExternalID != before.ExternalID || after.CreateIndex == before.CreateIndex {
			t.Fatalf("the volume is %+v (%v), want the same storage registered anew", after, err)
		}
	}

	must(me.Stop(ctx, space.ID, client.NoWait))(t)
	me.CLI(t, "doctor", "fix", me.AwaitFindings(t, wire.StaleClaim)[0].ID, "--yes")
	wantReleased()

	db, id := s.OpenDB(t), space.Volumes[0].Volume
	if _, err := db.Read(ctx).Registration(id); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("the registration outlasts the release (%v)", err)
	}
	crashHalfway := func() {
		t.Helper()
		registration := must(json.Marshal(api.CSIVolume{
			ID: before.ID, Name: before.Name, Namespace: before.Namespace, PluginID: before.PluginID, ExternalID: before.ExternalID,
			RequestedCapabilities: before.RequestedCapabilities, Secrets: api.CSISecrets{nomadtest.CloudSecretName: nomadtest.CloudSecretValue},
		}))(t)
		check(t, db.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.SaveRegistration(id, string(registration)) }))
		check(t, s.Nomad.CSIVolumes().Deregister(before.ID, false, &api.WriteOptions{Namespace: before.Namespace}))
	}
	crashHalfway()
	check(t, me.Fix(ctx, me.AwaitFindings(t, wire.MissingVolume)[0].ID, wire.Fix{}))
	wantReleased()

	crashHalfway()
	must(me.Delete(ctx, space.ID, client.UntilSettled))(t)
	if !slices.ContainsFunc(cloud.Journal(t), func(call nomadtest.Call) bool { return call.Method == "DeleteVolume" && call.Error == "" }) {
		t.Errorf("the plugin erased nothing: %+v", cloud.Journal(t))
	}
}

// flakyLink stands between Yurt and Nomad.
type flakyLink struct {
	nomad    http.Handler
	cutOff   atomic.Bool
	withhold atomic.Bool // the next submission gets no answer, goes to held, and cuts the link off
	held     chan *http.Request
}

func (l *flakyLink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.URL.Path == "/v1/jobs" && l.withhold.Swap(false) {
		body, _ := io.ReadAll(r.Body)
		copied := httptest.NewRequest(r.Method, r.URL.String(), bytes.NewReader(body))
		copied.Header = r.Header
		l.cutOff.Store(true)
		l.held <- copied
	}
	if l.cutOff.Load() {
		w.WriteHeader(http.StatusGatewayTimeout)
		return
	}
	l.nomad.ServeHTTP(w, r)
}

func (l *flakyLink) deliver(t *testing.T, request *http.Request) {
	t.Helper()
	reply := httptest.NewRecorder()
	if l.nomad.ServeHTTP(reply, request); reply.Code != http.StatusOK {
		t.Fatalf("Nomad refused the submission: %s", reply.Body)
	}
}

func TestABadLinkToNomad(t *testing.T) {
	t.Parallel()
	n := nomadtest.Start(t, nomadtest.Options{})
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(n.Address))(t))
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	link := &flakyLink{nomad: proxy, held: make(chan *http.Request, 1)}
	between := httptest.NewServer(link)
	t.Cleanup(between.Close)
	s := startServer(t, serverOptions{Env: []string{"NOMAD_ADDR=" + between.URL, "NOMAD_TOKEN=" + n.Token}})
	ctx, me := t.Context(), s.Admin
	template := me.NewTemplate(t, rawTemplate("", ""))

	for name, late := range map[string]bool{"the reply to a submission is lost": false, "a submission arrives after the deletion": true} {
		t.Run(name, func(t *testing.T) {
			link.withhold.Store(true)
			space := me.BeginSpace(t, template)
			submission := <-link.held
			if !late {
				link.deliver(t, submission)
			}
			must(me.Delete(ctx, space.ID, client.NoWait))(t)
			link.cutOff.Store(false)
			if awaitGone(t, me, space.ID); late {
				link.deliver(t, submission)
			}
			await.Until(t, "no job is left", func() error {
				if jobs, _, err := n.API().Jobs().List(nil); err != nil || len(jobs) > 0 {
					return fmt.Errorf("there are %d (%w)", len(jobs), err)
				}
				return nil
			})
		})
	}
	t.Run("Nomad restarts and events are lost", func(t *testing.T) {
		ended, untouched := me.NewSpace(t, template), me.NewSpace(t, template)
		link.cutOff.Store(true)
		check(t, n.StopServer(ctx))
		check(t, n.Start(ctx))
		must(me.Stop(ctx, ended.ID, client.NoWait))(t)
		link.cutOff.Store(false)
		me.Await(t, ended.ID, wire.Stopped, "")
		job, _, err := n.API().Jobs().Info(ended.Job.ID, nil)
		check(t, err)

		// No agent tells of this change, and its events reach no one.
		link.cutOff.Store(true)
		between.CloseClientConnections()
		job.Stop = nil
		_, _, err = n.API().Jobs().Register(job, &api.WriteOptions{})
		check(t, err)
		link.cutOff.Store(false)
		await.Until(t, "the job that was started by hand is stopped again", func() error {
			if job, _, err := n.API().Jobs().Info(ended.Job.ID, nil); err != nil || !*job.Stop {
				return fmt.Errorf("it is not (%w)", err)
			}
			return nil
		})
		if strings.Contains(me.Timeline(t, untouched.ID), "afresh") {
			t.Error("a space was started again for no reason")
		}
		me.Sh(t, untouched.ID, "true")
	})
}

func TestCrashesBesideTheWorkTaskAreInTheTimeline(t *testing.T) {
	t.Parallel()
	me, dir := sharedServer(t).Admin, t.TempDir()
	crashOnce := func(name, policy string) string {
		script := fmt.Sprintf("until test -e %[1]s/go; do sleep 0.05; done; mkdir %[1]s/%[2]s && exit 9; exec sleep 9999", dir, name)
		return fmt.Sprintf("task %q {\ndriver = \"raw_exec\"\n%s\nresources {\ncpu = 10\nmemory = 32\n}\n%s\n}\n", name, taskCommand(script), policy)
	}
	sidecar := crashOnce("proxy", "lifecycle {\nhook = \"poststart\"\nsidecar = true\n}\nrestart {\nattempts = 2\ndelay = \"1s\"\n}")
	database := "group \"data\" {\n" + crashOnce("db", "restart {\nattempts = 0\nmode = \"fail\"\n}") + "}\n"
	hcl := strings.TrimSuffix(rawTemplate("", ""), "}\n}\n") + sidecar + "}\n" + database + "}\n"
	space := me.NewSpace(t, me.NewTemplate(t, hcl))

	me.Sh(t, space.ID, "touch "+dir+"/go")
	for _, line := range []string{`Nomad restarted task "proxy", which exited with code 9`, `Group "data" failed: task "db" exited with code 9`} {
		await.Until(t, "the timeline has "+line, func() error {
			if timeline := me.Timeline(t, space.ID); strings.Count(timeline, line) != 1 {
				return fmt.Errorf("it is:\n%s", timeline)
			}
			return nil
		})
	}
	me.Await(t, space.ID, wire.Running, "Ready")
}
