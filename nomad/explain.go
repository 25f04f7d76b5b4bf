package nomad

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// explainBlocked says why the job waits for a node, or nothing if it does not.
func explainBlocked(evals []*api.Evaluation) string {
	if !slices.ContainsFunc(evals, func(eval *api.Evaluation) bool { return eval.Status == api.EvalStatusBlocked }) {
		return ""
	}
	// The blocked evaluation has no metrics until it has been tried itself; its parent does.
	var newest *api.Evaluation
	for _, eval := range evals {
		if len(eval.FailedTGAllocs) > 0 && (newest == nil || eval.ModifyIndex > newest.ModifyIndex) {
			newest = eval
		}
	}
	if newest == nil {
		return ""
	}
	var causes []string
	for _, group := range slices.Sorted(maps.Keys(newest.FailedTGAllocs)) {
		causes = append(causes, explainPlacement(newest.FailedTGAllocs[group]))
	}
	return strings.Join(slices.Compact(causes), "; ")
}

// explainPlacement says why the scheduler turned down every node.
func explainPlacement(metric *api.AllocationMetric) string {
	var causes []string
	for _, dimension := range slices.Sorted(maps.Keys(metric.DimensionExhausted)) {
		switch dimension {
		case "memory", "cpu", "cores", "disk":
			causes = append(causes, "no node has enough free "+dimension)
		default:
			causes = append(causes, "no node has room ("+dimension+")")
		}
	}
	for _, quota := range metric.QuotaExhausted {
		causes = append(causes, "Nomad's quota is used up ("+quota+")")
	}
	constraints := slices.Sorted(maps.Keys(metric.ConstraintFiltered))
	for _, constraint := range constraints {
		if !isPin(constraint) {
			causes = append(causes, explainConstraint(constraint))
		}
	}
	if slices.ContainsFunc(constraints, isPin) {
		return explainPinned(causes)
	}
	if len(causes) == 0 {
		return "no node is in service in the job's node pool and datacenters"
	}
	return strings.Join(causes, "; ")
}

func explainConstraint(constraint string) string {
	switch {
	case constraint == "missing drivers":
		return "no node has the job's task driver"
	case constraint == "missing compatible host volumes":
		return "no node has the job's host volume ready and free"
	case strings.HasPrefix(constraint, "${"):
		return "no node meets the constraint " + constraint
	}
	return constraint
}

// explainPending says what an allocation is busy with, if it is anything out of the ordinary.
func explainPending(alloc *api.AllocationListStub, workTask string) string {
	for _, name := range tasksWorkFirst(alloc, workTask) {
		task := alloc.TaskStates[name]
		if task.State != "pending" || len(task.Events) == 0 {
			continue
		}
		switch last := task.Events[len(task.Events)-1]; last.Type {
		case api.TaskDriverMessage, "Template", api.TaskRestarting:
			return fmt.Sprintf("task %q: %s", name, last.DisplayMessage)
		}
	}
	// A task that has had no event but its arrival is held back by one that must come first.
	if work := alloc.TaskStates[workTask]; work != nil && len(work.Events) == 1 {
		for _, name := range tasksWorkFirst(alloc, workTask) {
			if alloc.TaskStates[name].State == "running" {
				return fmt.Sprintf("waiting for task %q", name)
			}
		}
	}
	return ""
}

// explainEnd finds the task that brought an allocation down, and says how.
func explainEnd(alloc *api.AllocationListStub, workTask string) (task, reason string) {
	for _, name := range tasksWorkFirst(alloc, workTask) {
		if state := alloc.TaskStates[name]; state.Failed {
			return name, fmt.Sprintf("task %q %s", name, lastCause(state.Events))
		}
	}
	if state := alloc.TaskStates[workTask]; state != nil && alloc.ClientStatus == api.AllocClientStatusComplete {
		return workTask, fmt.Sprintf("task %q %s", workTask, lastCause(state.Events))
	}
	return workTask, cmp.Or(alloc.ClientDescription, "its allocation is "+alloc.ClientStatus)
}

// lastCause skips the generic events that follow the one that matters.
func lastCause(events []*api.TaskEvent) string {
	for _, event := range slices.Backward(events) {
		switch event.Type {
		case api.TaskTerminated:
			return explainExit(event)
		case api.TaskDriverFailure, api.TaskFailedValidation, api.TaskSetupFailure, api.TaskArtifactDownloadFailed, "Task hook failed":
			return "could not start: " + (&Refusal{Body: event.DisplayMessage}).Error()
		case api.TaskKilling:
			if event.FailsTask {
				return "was ended by Nomad: " + event.DisplayMessage
			}
		}
	}
	return "ended"
}

func explainExit(event *api.TaskEvent) string {
	switch {
	case event.Details["oom_killed"] == "true":
		return "ran out of memory"
	case event.Signal != 0:
		return fmt.Sprintf("was killed by signal %d", event.Signal)
	}
	return fmt.Sprintf("exited with code %d", event.ExitCode)
}

// notices lists a task's restarts, each with its cause.
func notices(name string, task *api.TaskState) []Notice {
	var found []Notice
	cause := ""
	for i, event := range task.Events {
		switch event.Type {
		case api.TaskRestartSignal:
			cause = "was told to restart: " + event.DisplayMessage
		case api.TaskRestarting:
			cause = cmp.Or(cause, lastCause(task.Events[:i]))
			found = append(found, Notice{strconv.FormatInt(event.Time, 10), event.Time, fmt.Sprintf("Nomad restarted task %q, which %s", name, cause)})
			cause = ""
		}
	}
	return found
}

// groupFailure tells of the end of a group other than the one where people work.
func groupFailure(alloc *api.AllocationListStub) []Notice {
	name, reason := explainEnd(alloc, "")
	task := alloc.TaskStates[name]
	if task == nil || len(task.Events) == 0 {
		return nil
	}
	return []Notice{{alloc.ID, task.Events[len(task.Events)-1].Time, fmt.Sprintf("Group %q failed: %s", alloc.TaskGroup, reason)}}
}

func tasksWorkFirst(alloc *api.AllocationListStub, workTask string) []string {
	names := slices.Sorted(maps.Keys(alloc.TaskStates))
	if at := slices.Index(names, workTask); at > 0 {
		names[0], names[at] = names[at], names[0]
	}
	return names
}
