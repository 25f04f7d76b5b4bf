package nomad

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// HeldJob is a job that bears this installation's marks.
type HeldJob struct {
	JobRef
	ID, Name, Status string
}

// Ended reports whether Nomad means to run nothing more of the job.
func (j HeldJob) Ended() bool { return j.Status == "dead" }

// Jobs lists this installation's jobs in a namespace.
func (c *Client) Jobs(ctx context.Context, namespace string) (jobs []HeldJob, err error) {
	stubs, err := read(ctx, namespace, func(options *api.QueryOptions) ([]*api.JobListStub, *api.QueryMeta, error) {
		options.Prefix = c.prefix()
		return c.calls.Jobs().ListOptions(&api.JobListOptions{Fields: &api.JobListFields{Meta: true}}, options)
	})
	for _, job := range stubs {
		if spaceID, _ := c.SpaceOf(job.ID); c.marked(job.Meta, spaceID) {
			jobs = append(jobs, HeldJob{JobRef{spaceID, namespace}, job.ID, job.Name, job.Status})
		}
	}
	return jobs, err
}

func (c *Client) marked(meta map[string]string, spaceID string) bool {
	return meta[metaInstallation] == c.config.Installation && meta[metaSpace] == spaceID
}

// JobUses is what a job has besides its allocations.
type JobUses struct {
	SecretPaths []string // where its tasks may have been given secrets
	Volumes     []string // by source, or by ID for those that it reaches by path
}

// Uses reads what a job has. One that is gone has nothing.
func (c *Client) Uses(ctx context.Context, ref JobRef) (uses JobUses, err error) {
	spec, err := c.readJob(ctx, ref.Namespace, c.JobID(ref.SpaceID))
	if says(err, "job not found") {
		return uses, nil
	}
	if err != nil {
		return uses, err
	}
	for group, task := range (&Job{spec: spec}).tasks() {
		if secrets := path.Join("nomad/jobs", *spec.ID, valueOf(group.Name), task.Name); variablePath().MatchString(secrets) {
			uses.SecretPaths = append(uses.SecretPaths, secrets)
		}
		for _, request := range group.Volumes {
			uses.Volumes = append(uses.Volumes, request.Source)
		}
	}
	for key, hostPath := range spec.Meta {
		if strings.HasPrefix(key, metaVolume) {
			uses.Volumes = append(uses.Volumes, path.Base(hostPath)) // Nomad's own plugin names the folder after the ID
		}
	}
	return uses, nil
}

// HeldAlloc is an allocation of one of this installation's jobs whose processes may be running.
type HeldAlloc struct {
	JobRef
	ID, NodeID, Node string
	OutOfContact     bool
	Forgotten        bool // by Nomad, which will never say how it ended
}

// LiveAllocs lists this installation's live allocations in a namespace.
func (c *Client) LiveAllocs(ctx context.Context, namespace string) (allocs []HeldAlloc, err error) {
	stubs, err := read(ctx, namespace, func(options *api.QueryOptions) ([]*api.AllocationListStub, *api.QueryMeta, error) {
		options.Filter, options.Params = fmt.Sprintf("JobID contains %q", c.prefix()), map[string]string{"task_states": "false"}
		return c.calls.Allocations().List(options)
	})
	err = cmp.Or(err, c.holdLost(ctx, stubs))
	for _, alloc := range stubs {
		if spaceID, ours := c.SpaceOf(alloc.JobID); ours && live(alloc) {
			allocs = append(allocs, HeldAlloc{
				JobRef: JobRef{spaceID, namespace}, ID: alloc.ID, NodeID: alloc.NodeID, Node: alloc.NodeName, OutOfContact: outOfContact(alloc),
			})
		}
	}
	return allocs, err
}

// HeldVolume is any volume in Nomad.
type HeldVolume struct {
	VolumeRef
	Ours   bool // this installation created it
	Claims int  // of a CSI volume
}

// Volumes lists every volume in a namespace.
func (c *Client) Volumes(ctx context.Context, namespace string) (volumes []HeldVolume, err error) {
	add := func(kind, source, id string, claims int) {
		volumes = append(volumes, HeldVolume{VolumeRef{kind, namespace, source, id}, strings.HasPrefix(source, c.VolumeSource("")), claims})
	}
	csi, err := read(ctx, namespace, c.calls.CSIVolumes().List)
	if err != nil {
		return nil, err
	}
	for _, volume := range csi {
		add(CSIVolume, volume.ID, volume.ID, volume.CurrentReaders+volume.CurrentWriters)
	}
	host, err := read(ctx, namespace, func(options *api.QueryOptions) ([]*api.HostVolumeStub, *api.QueryMeta, error) {
		return c.listHostVolumes("", options)
	})
	for _, volume := range host {
		add(HostVolume, volume.Name, volume.ID, 0)
	}
	return volumes, err
}
