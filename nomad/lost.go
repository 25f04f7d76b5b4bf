package nomad

import (
	"context"
	"slices"

	"github.com/hashicorp/nomad/api"
)

// Nomad holds an allocation on a silent node only if it was running and meant to. One that was
// starting or stopping it calls lost, although its processes may be writing to a disk just the same.

// holdIfLost marks a lost allocation as out of contact if its group stays put, and reports whether it did.
// That lasts until the node returns and says how the allocation ended.
func holdIfLost(job *api.Job, alloc *api.AllocationListStub) bool {
	held := alloc.ClientStatus == api.AllocClientStatusLost && slices.ContainsFunc(job.TaskGroups, func(group *api.TaskGroup) bool {
		replace := valueOf(group.Disconnect).Replace
		return valueOf(group.Name) == alloc.TaskGroup && replace != nil && !*replace
	})
	if held {
		alloc.ClientStatus = api.AllocClientStatusUnknown
	}
	return held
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
