package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

// judge waits for things to settle with no help from anyone, and then holds them against the ledgers.
func (c *chaos) judge() {
	settled := func() error {
		shown, err := c.admin.Spaces(c.t.Context(), wire.SpaceQuery{All: true})
		if err != nil {
			return err
		}
		return errors.Join(c.checkOperations(), c.checkStates(shown), c.checkNothingUnknown())
	}
	if err := persistFor(erasurePatience, settled); err != nil {
		c.t.Errorf("after the faults: %v", err)
	}
	c.eachSpace(func(w *worker, e *entry) error { return w.inside(e, func() error { return w.checkFiles(e) }) })
}

func (c *chaos) eachSpace(do func(*worker, *entry) error) {
	var busy sync.WaitGroup
	for _, w := range c.workers {
		for _, e := range w.living() {
			busy.Go(func() {
				if err := do(w, e); err != nil {
					c.t.Error(err)
				}
			})
		}
	}
	busy.Wait()
}

// look reads a space and checks what must hold at every moment. A space may fail only as often as it was struck.
func (w *worker) look(e *entry) (wire.Space, error) {
	space, err := w.user.Space(w.t.Context(), e.ID)
	switch {
	case err != nil:
		return space, err
	case space.Name != e.name || !wire.SameValue(space.Variables["mark"], values("mark", e.mark)["mark"]):
		return space, brokenPromise{fmt.Errorf("it is %s with mark %s, but was promised to be %s with %s", space.Name, space.Variables["mark"], e.name, e.mark)}
	case space.State == wire.Failed && e.goal != wire.Failed:
		if e.goal != wire.Running || !w.spendExcuse(e.Job.ID) {
			w.t.Error(w.explain(e, fmt.Errorf("it should be %s and nobody struck it, but it failed: %s", e.goal, space.Reason)))
		}
		w.count("seen: a space that failed")
		e.goal = wire.Failed
	}
	return space, nil
}

func (w *worker) checkGoal(e *entry) error {
	space, err := w.look(e)
	if e.goal == wire.Deleting && client.Status(err) == http.StatusNotFound {
		return nil
	}
	if err == nil && (space.State != e.goal || e.goal == wire.Deleting) {
		return fmt.Errorf("it should end up %s, but is %s: %s", e.goal, space.State, space.Reason)
	}
	return err
}

// checkOperations: every acknowledged operation took effect.
func (c *chaos) checkOperations() (err error) {
	for _, w := range c.workers {
		for _, e := range w.ledger {
			if err = errors.Join(err, w.explain(e, w.checkGoal(e))); e.goal != wire.Deleting {
				err = errors.Join(err, w.explain(e, w.checkSnapshots(e)))
			}
		}
	}
	return err
}

// checkSnapshots looks into the plugin's folder for the files that were written before each was asked for.
func (w *worker) checkSnapshots(e *entry) error {
	volume, err := w.user.Volume(w.t.Context(), e.Volumes[0].Volume)
	if err != nil {
		return err
	}
	if len(volume.Snapshots) != len(e.snapshots) {
		return brokenPromise{fmt.Errorf("it has the snapshots %+v, but was promised %v", volume.Snapshots, e.snapshots)}
	}
	for _, snapshot := range volume.Snapshots {
		if err := fmt.Errorf("snapshot %s is %s: %s %s", snapshot.Name, snapshot.State, snapshot.Reason, volume.Reason); snapshot.State == wire.StorageFailed {
			return brokenPromise{err}
		} else if snapshot.State != wire.Ready {
			return err
		}
		for _, file := range e.snapshots[snapshot.Name] {
			if !slices.ContainsFunc(w.onShelf("snapshots", "*"+snapshot.ID+"*", "data", file), func(path string) bool {
				content, _ := os.ReadFile(path)
				return string(content) == file+"\n"
			}) {
				return brokenPromise{fmt.Errorf("snapshot %s lacks the file %s", snapshot.Name, file)}
			}
		}
	}
	return nil
}

func (c *chaos) onShelf(pattern ...string) []string {
	return must(filepath.Glob(filepath.Join(c.cluster.Dir, "csi", filepath.Join(pattern...))))(c.t)
}

// checkFiles: every file written is there, in a process that has the values of the last update.
func (w *worker) checkFiles(e *entry) error {
	found, err := w.sh(e, fmt.Sprintf(`echo "$MARK"; cat /dev/null %s 2>&1; echo end`, strings.Join(e.files, " ")))
	if want := slices.Concat([]string{e.mark}, e.files, []string{"end"}); err == nil && !slices.Equal(strings.Fields(found), want) {
		return brokenPromise{fmt.Errorf("it holds %q, but was promised %q", found, want)}
	}
	return err
}

// checkStates: every state shown is true, by Nomad's word and by the machine's processes.
func (c *chaos) checkStates(shown []wire.Space) error {
	live, _, err := c.cluster.API().Allocations().List(&api.QueryOptions{
		Namespace: inSpaces.Namespace, Filter: `ClientStatus != "complete" and ClientStatus != "failed" and ClientStatus != "lost"`,
	})
	for _, space := range shown {
		var truth []string
		for _, alloc := range live {
			if alloc.JobID == space.Job.ID {
				truth = append(truth, fmt.Sprintf("%s, to %s on %s", alloc.ClientStatus, alloc.DesiredStatus, alloc.NodeName))
			}
		}
		processes := processesWith(c.t, "NOMAD_JOB_ID="+space.Job.ID)
		holds := space.Settled() && len(truth) == 0 && len(processes) == 0
		if space.State == wire.Running {
			holds = slices.Equal(truth, []string{"running, to run on " + space.Node}) && len(processes) > 0
		}
		if !holds {
			err = errors.Join(err, fmt.Errorf("space %s is shown as %s (%s), with the allocations %q and %d processes", space.ID, space.State, space.Reason, truth, len(processes)))
		}
	}
	return err
}

// checkNothingUnknown: Nomad and the plugin hold nothing that Yurt does not list. The pool must have been removed.
func (c *chaos) checkNothingUnknown() error {
	ctx, nomad := c.t.Context(), c.cluster.API()
	spaces, spacesErr := c.admin.Spaces(ctx, wire.SpaceQuery{All: true})
	volumes, volumesErr := c.admin.Volumes(ctx, true)
	var known []string
	for _, space := range spaces {
		known = append(known, space.Job.ID)
	}
	for _, volume := range volumes {
		if known = append(known, volume.ID); volume.Type == "host" && volume.NomadID != "" {
			known[len(known)-1] = volume.NomadID // two could share a name
		}
		for _, snapshot := range volume.Snapshots {
			known = append(known, snapshot.ID)
		}
	}
	held, err := c.onShelf("*", "yurt-*"), errors.Join(spacesErr, volumesErr)
	for _, list := range []string{"/v1/jobs", "/v1/volumes?type=csi", "/v1/volumes?type=host", "/v1/vars"} {
		var items []struct{ ID, Path string }
		_, listErr := nomad.Raw().Query(list, &items, inSpaces)
		for _, item := range items {
			held = append(held, list+" "+item.ID+item.Path)
		}
		err = errors.Join(err, listErr)
	}
	for _, thing := range held {
		if !slices.ContainsFunc(known, func(id string) bool { return strings.Contains(thing, id) }) {
			err = errors.Join(err, fmt.Errorf("nothing in Yurt accounts for %s", thing))
		}
	}
	return err
}

// eraseStrays does as an admin would with the volumes that were kept from warm spaces in doubt.
func (c *chaos) eraseStrays() {
	for _, volume := range must(c.admin.Volumes(c.t.Context(), true))(c.t) {
		if volume.Owner == "" {
			c.count("seen: a volume kept from a warm space")
			must(c.admin.DeleteVolume(c.t.Context(), volume.ID, client.NoWait))(c.t)
		}
	}
}

// showThatEachCheckCanFail does harm behind the ledgers' back, and so comes last.
func (c *chaos) showThatEachCheckCanFail() {
	t, ctx, w := c.t, c.t.Context(), c.workers[0]
	check(t, w.create(c.onNode, "last"))
	e := w.ledger[len(w.ledger)-1]
	check(t, w.write(e))
	wantComplaint := func(err error, parts ...string) {
		t.Helper()
		wantText(t, fmt.Sprint(err), parts...)
	}

	w.user.Sh(t, e.ID, "rm "+e.files[0])
	wantComplaint(w.checkFiles(e), "No such file")

	shown := must(w.user.Space(ctx, e.ID))(t)
	must(w.user.Stop(ctx, e.ID, client.UntilSettled))(t)
	wantComplaint(c.checkOperations(), e.ID+": it should end up running, but is stopped")
	wantComplaint(c.checkStates([]wire.Space{shown}), e.ID+" is shown as running")

	job, _, err := c.cluster.API().Jobs().Info(e.Job.ID, inSpaces)
	check(t, err)
	job.ID = new("stray")
	_, _, err = c.cluster.API().Jobs().Register(job, &api.WriteOptions{Namespace: inSpaces.Namespace})
	check(t, err)
	wantComplaint(c.checkNothingUnknown(), "accounts for /v1/jobs stray")

	before := c.gauges(c.servers[0], true)
	// Connections that were still closing count in the first reading, so the leak goes on until it outweighs them.
	var leaked error
	for range 6 {
		for range leakAllowance["process_open_fds"] {
			stream := must(c.get(c.servers[0], "/api/v1/spaces/"+e.ID+"/watch"))(t)
			defer stream.Close()
		}
		leaked = leaks(before, c.gauges(c.servers[0], true))
		if text := fmt.Sprint(leaked); strings.Contains(text, "go_goroutines") && strings.Contains(text, "process_open_fds") {
			break
		}
	}
	wantComplaint(leaked, "go_goroutines grew", "process_open_fds grew")
}
