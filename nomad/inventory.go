package nomad

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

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
	spec, err := read(ctx, ref.Namespace, func(options *api.QueryOptions) (*api.Job, *api.QueryMeta, error) {
		return c.calls.Jobs().Info(c.JobID(ref.SpaceID), options)
	})
	if says(err, "job not found") {
		return uses, nil
	}
	if err != nil {
		return uses, err
	}
	for group, task := range (&Job{spec: spec}).tasks() {
		if secrets := path.Join("nomad/jobs", *spec.ID, valueOf(group.Name), task.Name); variablePath.MatchString(secrets) {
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
}

// LiveAllocs lists this installation's live allocations in a namespace.
func (c *Client) LiveAllocs(ctx context.Context, namespace string) (allocs []HeldAlloc, err error) {
	stubs, err := read(ctx, namespace, func(options *api.QueryOptions) ([]*api.AllocationListStub, *api.QueryMeta, error) {
		options.Filter, options.Params = fmt.Sprintf("JobID contains %q", c.prefix()), map[string]string{"task_states": "false"}
		return c.calls.Allocations().List(options)
	})
	for _, alloc := range stubs {
		if spaceID, ours := c.SpaceOf(alloc.JobID); ours && live(alloc) {
			allocs = append(allocs, HeldAlloc{JobRef{spaceID, namespace}, alloc.ID, alloc.NodeID, alloc.NodeName, outOfContact(alloc)})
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
		return c.calls.HostVolumes().List(&api.HostVolumeListRequest{}, options)
	})
	for _, volume := range host {
		add(HostVolume, volume.Name, volume.ID, 0)
	}
	return volumes, err
}

// Claim is an allocation's hold on a CSI volume. Of one that Nomad has forgotten, only the ID is known.
type Claim struct {
	AllocID, SpaceID, NodeID, Node string
	Live, OutOfContact             bool
	Since                          time.Time // of its allocation's last change
}

// Claims lists the claims on a CSI volume.
func (c *Client) Claims(ctx context.Context, ref VolumeRef) (claims []Claim, err error) {
	volume, err := read(ctx, ref.Namespace, func(options *api.QueryOptions) (*api.CSIVolume, *api.QueryMeta, error) {
		return c.calls.CSIVolumes().Info(url.PathEscape(ref.Source), options)
	})
	if says(err, "volume not found") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(volume.WriteAllocs)), slices.Sorted(maps.Keys(volume.ReadAllocs))) {
		claim := Claim{AllocID: id}
		if at := slices.IndexFunc(volume.Allocations, func(alloc *api.AllocationListStub) bool { return alloc.ID == id }); at >= 0 {
			alloc := volume.Allocations[at]
			spaceID, _ := c.SpaceOf(alloc.JobID)
			claim = Claim{id, spaceID, alloc.NodeID, alloc.NodeName, live(alloc), outOfContact(alloc), time.Unix(0, alloc.ModifyTime)}
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

// Detach has the storage plugin take a CSI volume off a node. Its data stays.
func (c *Client) Detach(ctx context.Context, ref VolumeRef, nodeID string) error {
	return write(ctx, storageTimeout, ref.Namespace, func(options *api.WriteOptions) error {
		return c.calls.CSIVolumes().Detach(ref.Source, nodeID, options)
	})
}

// ForgetNode has Nomad give up a node and all that ran on it. It takes a right that Policy leaves out.
func (c *Client) ForgetNode(ctx context.Context, nodeID string) error {
	_, err := read(ctx, "", func(options *api.QueryOptions) (*api.NodePurgeResponse, *api.QueryMeta, error) {
		return c.calls.Nodes().Purge(nodeID, options)
	})
	return err
}
