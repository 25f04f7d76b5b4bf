package nomad

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/nomad/api"
)

// JobState is what Nomad holds for one space.
type JobState struct {
	Exists   bool
	Foreign  bool // it has the space's job ID but not Yurt's marks
	Stopped  bool
	Run      int
	Revision uint64
	Task     string // where people work
	Pool     string // the node pool that it asks for, which may be AnyPool

	// Alloc is the newest allocation of the group where people work, of any run.
	Alloc *Alloc
	// Tasks gives, for each task of every group, its newest allocation.
	Tasks map[string]string
	// Live counts allocations whose processes may still run. The job's own status
	// will not do: it reads "dead" while they exit.
	Live       int
	Scheduling bool   // an evaluation may yet place something
	Unplaced   string // why Nomad found no node for a group
	// Down says, by group, how each of the other groups failed, until Nomad places it again.
	Down    map[string]string
	Notices []Notice
	// OutOfContact gives the node of each live allocation whose node does not answer, by the allocation's ID.
	OutOfContact map[string]string
	// Lost lists those of them that Nomad takes for ended. The caller keeps it for Recall.
	Lost []Lost

	accountedFor map[string]bool // the allocations that are known to be live or to have ended
}

// WriteOff counts allocations as ended for as long as their nodes do not answer.
func (j *JobState) WriteOff(allocIDs []string) {
	for _, id := range allocIDs {
		if _, silent := j.OutOfContact[id]; !silent {
			continue
		}
		delete(j.OutOfContact, id)
		j.Lost = slices.DeleteFunc(j.Lost, func(lost Lost) bool { return lost.ID == id })
		if j.Live--; j.Alloc != nil && j.Alloc.ID == id {
			j.Alloc.Live, j.Alloc.Current = false, false
		}
	}
}

// Quiet reports whether nothing of the job runs or is about to.
func (j JobState) Quiet() bool { return j.Live == 0 && (!j.Exists || j.Stopped && !j.Scheduling) }

// LiveAllocID is the allocation whose agent may connect, if there is one.
func (j JobState) LiveAllocID() string {
	if j.Alloc == nil || !j.Alloc.Live {
		return ""
	}
	return j.Alloc.ID
}

// AllocPhase is how far an allocation has come.
type AllocPhase int

// The phases of an allocation.
const (
	AllocPending      AllocPhase = iota // the task where people work is not running yet
	AllocRunning                        // that task runs
	AllocLeaving                        // Nomad is ending it, or has, and replaces it unless the job is stopped
	AllocEnded                          // it ended by itself and is not replaced
	AllocOutOfContact                   // its node does not answer; its processes may run on
)

// Alloc is one placement of a space on a node.
type Alloc struct {
	ID, Node  string
	NodeID    string
	Current   bool // it belongs to the job as last submitted
	OfLastRun bool // it does, or did until the job was stopped
	Live      bool // its processes may be running
	Phase     AllocPhase
	// Reason is what it waits for, or why it ends. It is empty when all is well.
	Reason string
	// FailedTask is the task whose log explains an AllocEnded.
	FailedTask string
	// LetDown marks an AllocEnded that is no fault of the job's, so that another try may succeed.
	LetDown bool
}

// Notice is something that Nomad did to a task unasked.
type Notice struct {
	Key  string // the same at every reading, and no other notice's
	At   int64  // Unix nanoseconds
	Text string
}

// Observe reads the state of a space's job.
func (c *Client) Observe(ctx context.Context, ref JobRef) (JobState, error) {
	id := c.JobID(ref.SpaceID)
	job, err := c.readJob(ctx, ref.Namespace, id)
	if says(err, "job not found") {
		return JobState{}, nil
	}
	if err != nil {
		return JobState{}, err
	}
	if !c.marked(job.Meta, ref.SpaceID) {
		return JobState{Exists: true, Foreign: true}, nil
	}

	// Evaluations come first: one that is complete by now has its allocations in the next reply.
	// They have nothing to add while a job's only group is placed.
	var evals []*api.Evaluation
	if *job.Stop || *job.Status != "running" || len(job.TaskGroups) > 1 {
		evals, err = c.readEvaluations(ctx, ref.Namespace, id)
	}
	if err != nil {
		return JobState{}, err
	}
	allocs, err := c.readAllocations(ctx, ref.Namespace, id)
	if err != nil {
		return JobState{}, err
	}
	return summarize(job, evals, allocs), nil
}

func summarize(job *api.Job, evals []*api.Evaluation, allocs []*api.AllocationListStub) JobState {
	run, _ := strconv.Atoi(job.Meta[metaRun])
	state := JobState{
		Exists: true, Stopped: *job.Stop, Run: run, Revision: *job.JobModifyIndex, Pool: valueOf(job.NodePool),
		Task: job.Meta[metaTask], Tasks: map[string]string{}, accountedFor: map[string]bool{}, Down: map[string]string{},
	}
	state.Scheduling = slices.ContainsFunc(evals, func(eval *api.Evaluation) bool {
		return eval.Status == api.EvalStatusPending && eval.WaitUntil.Before(time.Now())
	})
	state.Unplaced = explainBlocked(evals)

	slices.SortFunc(allocs, func(a, b *api.AllocationListStub) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	for _, alloc := range allocs {
		if holdIfLost(job, alloc) {
			state.Lost = append(state.Lost, lostOf(job, alloc))
		}
		state.accountedFor[alloc.ID] = alloc.ClientStatus != api.AllocClientStatusLost
		if live(alloc) {
			state.Live++
		}
		if outOfContact(alloc) {
			state.markOutOfContact(alloc.ID, alloc.NodeName)
		}
		for _, task := range slices.Sorted(maps.Keys(alloc.TaskStates)) {
			state.Tasks[task] = alloc.ID
			state.Notices = append(state.Notices, notices(task, alloc.TaskStates[task])...)
		}
		delete(state.Down, alloc.TaskGroup)
		if alloc.TaskGroup == job.Meta[metaGroup] {
			state.Alloc = describe(alloc, state.Task)
			state.Alloc.Current = live(alloc) || alloc.JobVersion == *job.Version
			state.Alloc.OfLastRun = state.Alloc.Current || ofLastRun(job, alloc)
		} else if alloc.ClientStatus == api.AllocClientStatusFailed {
			state.Notices = append(state.Notices, groupFailure(alloc)...)
			if alloc.JobVersion == *job.Version {
				_, state.Down[alloc.TaskGroup] = explainEnd(alloc, "")
			}
		}
	}
	if state.Alloc != nil {
		state.Tasks[state.Task] = state.Alloc.ID // another group may have a task of that name
	}
	slices.SortStableFunc(state.Notices, func(a, b Notice) int { return cmp.Compare(a.At, b.At) })
	return state
}

func live(alloc *api.AllocationListStub) bool {
	ended := []string{api.AllocClientStatusComplete, api.AllocClientStatusFailed, api.AllocClientStatusLost}
	return !slices.Contains(ended, alloc.ClientStatus)
}

func outOfContact(alloc *api.AllocationListStub) bool {
	return alloc.ClientStatus == api.AllocClientStatusUnknown
}

func describe(alloc *api.AllocationListStub, workTask string) *Alloc {
	described := &Alloc{ID: alloc.ID, Node: alloc.NodeName, NodeID: alloc.NodeID, Live: live(alloc)}
	task := alloc.TaskStates[workTask]
	switch {
	case outOfContact(alloc):
		described.Phase = AllocOutOfContact
	case alloc.ClientStatus != api.AllocClientStatusFailed && alloc.DesiredStatus != api.AllocDesiredStatusRun:
		described.Phase, described.Reason = AllocLeaving, alloc.DesiredDescription
	case !live(alloc):
		described.Phase = AllocEnded
		described.FailedTask, described.Reason = explainEnd(alloc, workTask)
		described.LetDown = letDown(described.Reason)
	case task != nil && task.State == "running":
		described.Phase = AllocRunning
	default:
		described.Reason = explainPending(alloc, workTask)
	}
	return described
}
