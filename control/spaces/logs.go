package spaces

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const logBytes = 256 << 10

// Log writes a task's output. Its text comes from the space, and is not to be trusted.
type Log func(to io.Writer) error

// Tasks lists the tasks of a space that have a log, the one where people work first.
func (s *Service) Tasks(ctx context.Context, who model.Actor, ref string) ([]string, error) {
	logs, err := s.logsOf(ctx, who, ref, false)
	return logs.tasks(), err
}

// FailedTasks lists the tasks whose log was kept from the last run that failed.
func (s *Service) FailedTasks(ctx context.Context, who model.Actor, ref string) ([]string, error) {
	logs, err := s.logsOf(ctx, who, ref, true)
	return logs.tasks(), err
}

// Log finds the log of one of a space's tasks: in Nomad, or else as it was kept from
// the last run that failed. Following ends when the run does, or with ctx.
func (s *Service) Log(ctx context.Context, who model.Actor, ref string, query wire.LogQuery) (Log, error) {
	logs, err := s.logsOf(ctx, who, ref, query.Failed)
	if err != nil {
		return nil, err
	}
	if tasks := logs.tasks(); query.Task != "" && len(tasks) > 0 && !slices.Contains(tasks, query.Task) {
		return nil, wire.FieldErrors{"task": "must be one of " + strings.Join(tasks, ", ")}
	}
	if state := logs.space.State; query.Follow && !query.Failed && (state == wire.Starting || state == wire.Running) {
		return func(to io.Writer) error {
			return s.follow(s.whileAllowed(ctx, who, logs.space, access.Inspect), logs.space, query.Task, to)
		}, nil
	}
	return func(to io.Writer) error {
		log, found := logs.inNomad(query.Task)
		err := nomad.ErrNoLog
		if found {
			err = s.Nomad.CopyLog(ctx, log, to)
		}
		if errors.Is(err, nomad.ErrNoLog) {
			_, err = io.WriteString(to, logs.saved[log.Task])
		}
		return err
	}, nil
}

// spaceLogs is where a space's logs can be had.
type spaceLogs struct {
	space *model.Space
	job   nomad.JobState
	saved map[string]string
}

func (s *Service) logsOf(ctx context.Context, who model.Actor, ref string, savedOnly bool) (logs spaceLogs, err error) {
	if logs.space, err = Find(s.DB.Read(ctx), who, access.Inspect, ref); err != nil {
		return logs, err
	}
	if savedOnly || logs.space.State == wire.Failed {
		if logs.saved, err = s.DB.Read(ctx).SavedLogs(logs.space.ID); err != nil || savedOnly {
			return logs, err
		}
	}
	if logs.job, err = s.Nomad.Observe(ctx, render.JobOf(logs.space)); len(logs.saved) > 0 {
		return logs, nil // what was kept will do
	}
	return logs, err
}

func (l spaceLogs) tasks() []string {
	tasks := slices.Concat(slices.Collect(maps.Keys(l.job.Tasks)), slices.Collect(maps.Keys(l.saved)))
	slices.Sort(tasks)
	tasks = slices.Compact(tasks)
	if at := slices.Index(tasks, l.job.Task); at > 0 {
		tasks = slices.Insert(slices.Delete(tasks, at, at+1), 0, l.job.Task)
	}
	return wire.List(tasks)
}

// inNomad names the log of a task, by default the first.
func (l spaceLogs) inNomad(task string) (nomad.Log, bool) {
	task = cmp.Or(task, cmp.Or(l.tasks()...))
	allocID, found := l.job.Tasks[task]
	return nomad.Log{Namespace: l.space.Namespace, AllocID: allocID, Task: task, Bytes: logBytes}, found
}
