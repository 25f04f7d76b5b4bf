package e2e

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	chaosPoll     = 100 * time.Millisecond
	spacesPerUser = 3
)

// worker is a user who does one thing at a time. They repeat a request until it is
// acknowledged, so their ledger says exactly what must be true, whatever the timing.
type worker struct {
	*chaos
	user   *user
	random *rand.Rand
	ledger []*entry
	serial int
}

// entry is what Yurt has promised about one space.
type entry struct {
	wire.Space // as it was created
	name, mark string
	goal       wire.State // Deleting stands for gone
	files      []string   // each holds its own name
	snapshots  map[string][]string
}

type errand struct {
	name string
	do   func(*worker, *entry) error
}

var (
	creation = errand{"create", func(w *worker, _ *entry) error {
		return w.create(oneOf(w.random, []string{w.onPlugin, w.onNode}), w.fresh("m"))
	}}
	claim    = errand{"claim", func(w *worker, _ *entry) error { return w.create(w.onPlugin, "warm") }}
	deletion = errand{"delete", (*worker).delete}
	writing  = errand{"write", (*worker).write}
	errands  = []errand{
		creation, claim, deletion, writing, writing, {"start", (*worker).start}, {"stop", (*worker).stop},
		{"update", (*worker).update}, {"rename", (*worker).rename}, {"snapshot", (*worker).snapshot},
	}
)

func (w *worker) work(turns <-chan struct{}) {
	next, stop := iter.Pull(deal(w.random, errands))
	defer stop()
	for range turns {
		op, _ := next()
		living := w.living()
		if op.name == "snapshot" {
			living = slices.DeleteFunc(living, func(e *entry) bool { return e.Template != w.onPlugin })
		}
		e := &entry{}
		if len(living) == 0 {
			op = claim
		} else if e = oneOf(w.random, living); len(living) >= spacesPerUser && (op.name == creation.name || op.name == claim.name) {
			op = deletion
		}
		w.count("operation: " + op.name)
		if err := op.do(w, e); err != nil {
			w.t.Errorf("%s: %v", op.name, err)
		}
	}
}

func (w *worker) living() []*entry {
	return slices.DeleteFunc(slices.Clone(w.ledger), func(e *entry) bool { return e.goal == wire.Deleting })
}

func (w *worker) fresh(prefix string) string {
	w.serial++
	return fmt.Sprintf("%s-%d", prefix, w.serial)
}

// brokenPromise is an error that no wait can mend.
type brokenPromise struct{ error }

// persist tries until it succeeds. Only an outage, or a conflict with the state of the moment, may stand in the way.
func persist(try func() error) error { return persistFor(await.Patience, try) }

// erasurePatience allows for a volume that is erased a second time, once no request to create it can be left.
const erasurePatience = await.Patience + nomad.PluginPatience

func persistFor(patience time.Duration, try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(chaosPoll) {
		err := try()
		_, broken := errors.AsType[brokenPromise](err)
		passing := slices.Contains([]int{0, http.StatusConflict, http.StatusServiceUnavailable}, client.Status(err))
		if err == nil || broken || !passing || time.Now().After(deadline) {
			return err
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (w *worker) create(template, mark string) error {
	e := &entry{name: w.fresh("s"), mark: mark, goal: wire.Running, snapshots: map[string][]string{}}
	request := wire.NewSpace{Name: e.name, Template: template, Variables: values("mark", mark), IdempotencyKey: e.name}
	if err := persist(func() (err error) { e.Space, err = w.user.Create(w.t.Context(), request, client.NoWait); return err }); err != nil {
		return err
	}
	w.ledger = append(w.ledger, e)
	if strings.Contains(w.story(e), ", warm\n") {
		w.count("seen: a claim that got a warm space")
	}
	return w.maybeAwait(e)
}

// aim asks for a state, after a look at what became of the previous request.
func (w *worker) aim(e *entry, goal wire.State, request func() error) error {
	if err := persist(func() error { return errorOf(w.look(e)) }); err != nil {
		return err
	}
	if err := persist(request); err != nil {
		return w.explain(e, err)
	}
	e.goal = goal
	return nil
}

func (w *worker) askToStart(e *entry) error {
	return w.aim(e, wire.Running, func() error { return errorOf(w.user.Start(w.t.Context(), e.ID, client.NoWait)) })
}

func (w *worker) start(e *entry) error { return errors.Join(w.askToStart(e), w.maybeAwait(e)) }

func (w *worker) stop(e *entry) error {
	err := w.aim(e, wire.Stopped, func() error { return errorOf(w.user.Stop(w.t.Context(), e.ID, client.NoWait)) })
	return errors.Join(err, w.maybeAwait(e))
}

func (w *worker) update(e *entry) error {
	mark, goal := w.fresh("m"), wire.Running
	if e.goal == wire.Stopped {
		goal = wire.Stopped
	}
	err := w.aim(e, goal, func() error {
		return errorOf(w.user.Update(w.t.Context(), e.ID, wire.Update{Variables: values("mark", mark)}, client.NoWait))
	})
	if err != nil {
		return err
	}
	e.mark = mark
	return w.maybeAwait(e)
}

func (w *worker) rename(e *entry) error {
	e.name = w.fresh("r")
	return persist(func() error { return errorOf(w.user.Edit(w.t.Context(), e.ID, wire.SpaceEdit{Name: &e.name})) })
}

func (w *worker) snapshot(e *entry) error {
	ctx, name, volume := w.t.Context(), w.fresh("snap"), e.Volumes[0].Volume
	if len(e.files) == 0 { // there may be no volume yet, and there would be nothing to find in its copy
		if err := w.write(e); err != nil {
			return err
		}
	}
	err := persist(func() error {
		held, err := w.user.Volume(ctx, volume)
		if err != nil || slices.ContainsFunc(held.Snapshots, func(s wire.Snapshot) bool { return s.Name == name }) {
			return err // the reply to the previous try was lost
		}
		return errorOf(w.user.Snapshot(ctx, volume, name, client.NoWait))
	})
	if err == nil {
		e.snapshots[name] = slices.Clone(e.files)
	}
	return w.explain(e, err)
}

// delete takes a last look at the snapshots, which go with the space.
func (w *worker) delete(e *entry) error {
	lost := w.explain(e, persist(func() error { return w.checkSnapshots(e) }))
	return errors.Join(lost, w.aim(e, wire.Deleting, func() error {
		if _, err := w.user.Delete(w.t.Context(), e.ID, client.NoWait); client.Status(err) != http.StatusNotFound {
			return err
		}
		return nil // the reply to the previous try was lost
	}))
}

// write first reads back all that was written before.
func (w *worker) write(e *entry) error {
	file := w.fresh("f")
	err := w.inside(e, func() error {
		if err := w.checkFiles(e); err != nil {
			return err
		}
		return errorOf(w.sh(e, fmt.Sprintf("echo %[1]s > %[1]s", file)))
	})
	if err == nil {
		e.files = append(e.files, file)
	}
	return err
}

// inside does something in a space, which it starts as often as it takes.
func (w *worker) inside(e *entry, use func() error) error {
	return w.explain(e, persist(func() error {
		if e.goal != wire.Running {
			if err := w.askToStart(e); err != nil {
				return err
			}
		}
		if space, err := w.look(e); err != nil || space.State != wire.Running {
			return errors.Join(err, fmt.Errorf("it is %s: %s", space.State, space.Reason))
		}
		return use()
	}))
}

func (w *worker) sh(e *entry, script string) (string, error) {
	result, err := w.user.Exec(w.t.Context(), e.ID, wire.Exec{Command: []string{"/bin/sh", "-c", script}})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%q gave %+v", script, result)
	}
	return result.Stdout, err
}

// maybeAwait lets half of the requests finish. The others may be overtaken by the next.
func (w *worker) maybeAwait(e *entry) error {
	if w.random.IntN(2) == 0 {
		return nil
	}
	return w.explain(e, persist(func() error { return w.checkGoal(e) }))
}

func (w *worker) explain(e *entry, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("space %s: %w\n%s", e.ID, err, w.story(e))
}

func (w *worker) story(e *entry) (text string) {
	events, _ := w.user.Events(w.t.Context(), e.ID) // it only serves to explain
	for _, event := range events[:min(len(events), 10)] {
		text += fmt.Sprintf("  %s %s: %s\n", event.Time.Format("15:04:05.000"), event.Kind, event.Message)
	}
	return text
}
