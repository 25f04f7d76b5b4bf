package nomad

import (
	"context"
	"slices"

	"github.com/hashicorp/nomad/api"
)

// Lost is an allocation that was starting or stopping when its node fell silent. Nomad holds only those
// that were running. These it replaces and soon forgets, although they may be writing to a disk just the same.
type Lost struct {
	ID, NodeID, Node string
	Sources          []string // of the volumes that it mounts
}

func lostOf(job *api.Job, alloc *api.AllocationListStub) Lost {
	lost := Lost{ID: alloc.ID, NodeID: alloc.NodeID, Node: alloc.NodeName}
	for _, request := range job.LookupTaskGroup(alloc.TaskGroup).Volumes {
		lost.Sources = append(lost.Sources, request.Source)
	}
	return lost
}

// holdIfLost marks a lost allocation as out of contact if its group stays put, and reports whether it did.
func holdIfLost(job *api.Job, alloc *api.AllocationListStub) bool {
	held := alloc.ClientStatus == api.AllocClientStatusLost && ofLastRun(job, alloc) &&
		slices.ContainsFunc(job.TaskGroups, func(group *api.TaskGroup) bool {
			return valueOf(group.Name) == alloc.TaskGroup && valueOf(valueOf(group.Disconnect).LostAfter) == outOfContactLimit
		})
	if held {
		alloc.ClientStatus = api.AllocClientStatusUnknown
	}
	return held
}

// ofLastRun allows for the version that Nomad counts for a stop.
func ofLastRun(job *api.Job, alloc *api.AllocationListStub) bool {
	return alloc.JobVersion == *job.Version || *job.Stop && alloc.JobVersion+1 == *job.Version
}

// holdLost is holdIfLost for this installation's part of any list.
func (c *Client) holdLost(ctx context.Context, allocs []*api.AllocationListStub) error {
	for _, alloc := range allocs {
		if _, ours := c.SpaceOf(alloc.JobID); !ours || alloc.ClientStatus != api.AllocClientStatusLost {
			continue
		}
		job, err := c.readJob(ctx, alloc.Namespace, alloc.JobID)
		if err == nil {
			holdIfLost(job, alloc)
		} else if !says(err, "job not found") {
			return err
		}
	}
	return nil
}

// Recall adds what an earlier reading gave as Lost, unless its node has since said how it ended.
func (j *JobState) Recall(lost Lost) {
	if !j.accountedFor[lost.ID] && !j.Foreign {
		j.Stopped = j.Stopped || !j.Exists
		j.Live, j.Lost = j.Live+1, append(j.Lost, lost)
		j.markOutOfContact(lost.ID, lost.Node)
	}
}

func (j *JobState) markOutOfContact(allocID, node string) {
	if j.OutOfContact == nil {
		j.OutOfContact = map[string]string{}
	}
	j.OutOfContact[allocID] = node
}
