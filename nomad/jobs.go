package nomad

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// Submission is a stored job, with what is known only when it is about to run.
type Submission struct {
	Job []byte // from Job.Encode
	// Replaces is the JobState.Revision last seen, so that a delayed or repeated
	// request cannot overwrite a later job.
	Replaces uint64
	// Volumes are the space's own, by their names in the template.
	Volumes map[string]VolumeState
}

// Submit registers a space's job.
func (c *Client) Submit(ctx context.Context, ref JobRef, submission Submission) error {
	var job api.Job
	if err := json.Unmarshal(submission.Job, &job); err != nil {
		return fmt.Errorf("reading the stored job: %w", err)
	}
	for name, volume := range submission.Volumes {
		if volume.HostPath != "" {
			reachByPath(&job, name, volume)
		}
	}
	err := c.register(ctx, ref.Namespace, &job, submission.Replaces)
	if others := othersHostVolumes(&job); IsDenial(err) && len(others) > 0 {
		return fmt.Errorf("%w; its policy needs a host_volume block for each of %q", err, others)
	}
	return err
}

// othersHostVolumes lists the host volumes that a job mounts and Policy does not cover.
func othersHostVolumes(job *api.Job) (sources []string) {
	for _, group := range job.TaskGroups {
		for _, request := range group.Volumes {
			if request.Type != CSIVolume && !strings.HasPrefix(request.Source, namePrefix) {
				sources = append(sources, request.Source)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sources)))
}

// reachByPath serves drivers that cannot mount: it tells the job where a host volume
// is, and keeps the job on that node even if no group claims the volume.
func reachByPath(job *api.Job, name string, volume VolumeState) {
	job.SetMeta(metaVolume+name, volume.HostPath)
	if group, _ := requestFor(job, volume.Source); group == nil {
		job.LookupTaskGroup(job.Meta[metaGroup]).Constrain(api.NewConstraint(nodeIDAttribute, "=", volume.NodeID))
	}
}

// Stop stops a space's job. Nomad keeps the job and its logs for some hours.
func (c *Client) Stop(ctx context.Context, ref JobRef) error {
	return c.deregister(ctx, ref.Namespace, c.JobID(ref.SpaceID), false)
}

// Purge removes a space's job. The job must be Quiet: purging one that is still
// being scheduled can crash Nomad's server for good.
func (c *Client) Purge(ctx context.Context, ref JobRef) error {
	return c.deregister(ctx, ref.Namespace, c.JobID(ref.SpaceID), true)
}

// JobRevisions returns, by space ID, a number that changes whenever the space's job
// or the count of its allocations in any state does.
func (c *Client) JobRevisions(ctx context.Context, namespace string) (map[string]uint64, error) {
	jobs, err := read(ctx, namespace, func(options *api.QueryOptions) ([]*api.JobListStub, *api.QueryMeta, error) {
		options.Prefix = c.prefix()
		return c.calls.Jobs().List(options)
	})
	revisions := make(map[string]uint64, len(jobs))
	for _, job := range jobs {
		spaceID, _ := c.SpaceOf(job.ID)
		revisions[spaceID] = job.ModifyIndex
		if job.JobSummary != nil {
			revisions[spaceID] = max(job.ModifyIndex, job.JobSummary.ModifyIndex)
		}
	}
	return revisions, err
}
