package nomad

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// No job, volume or task has these names, and no record has this index. Nomad checks
// a right before it looks for the thing, so a request that names one tests the right and does nothing.
const (
	absentName  = namePrefix + "probe"
	absentUUID  = "00000000-0000-0000-0000-000000000000"
	absentIndex = math.MaxInt64
)

// A probe tries one right of Policy.
type probe struct {
	right string
	try   func(*api.QueryOptions, *api.WriteOptions) error
	needs []string // rights without which it would be refused anyway
}

// MissingRights lists the rights of Policy that the token lacks in a namespace. It changes nothing.
// Those to read logs and to run commands can be tried only on an allocation, if one is given.
func (c *Client) MissingRights(ctx context.Context, namespace, allocID string) (missing []string, err error) {
	probes := append(c.jobProbes(), c.storageProbes()...)
	if allocID != "" {
		probes = append(probes, c.allocProbes(allocID)...)
	}
	for _, probe := range probes {
		if slices.ContainsFunc(probe.needs, func(right string) bool { return slices.Contains(missing, right) }) {
			continue
		}
		_, err := call(ctx, callTimeout, namespace, func(query *api.QueryOptions, write *api.WriteOptions) (struct{}, error) {
			return struct{}{}, probe.try(query, write)
		})
		switch {
		case lacksRight(err):
			missing = append(missing, probe.right)
		case err != nil && !IsRefusal(err) && !says(err, "Enforcing job modify index"):
			return nil, fmt.Errorf("trying the right %s: %w", probe.right, err)
		}
	}
	return missing, nil
}

const pluginRight = `plugin { policy = "read" }`

func errorOf[A, B any](_ A, _ B, err error) error { return err }

func (c *Client) jobProbes() []probe {
	register := func(volumeType string) func(*api.QueryOptions, *api.WriteOptions) error {
		return func(_ *api.QueryOptions, w *api.WriteOptions) error {
			group := api.NewTaskGroup("probe", 0).AddTask(api.NewTask("probe", "exec"))
			if volumeType != "" {
				group.Volumes = map[string]*api.VolumeRequest{"probe": {
					Name: "probe", Type: volumeType, Source: c.VolumeSource("probe"), AccessMode: "single-node-writer", AttachmentMode: "file-system",
				}}
			}
			job := &api.Job{ID: new(absentName), Namespace: &w.Namespace, TaskGroups: []*api.TaskGroup{group}}
			return errorOf(c.calls.Jobs().EnforceRegister(job, absentIndex, w))
		}
	}
	const variable = "nomad/jobs/" + absentName
	return []probe{
		{right: "list-jobs", try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			q.Prefix = absentName
			return errorOf(c.calls.Jobs().List(q))
		}},
		{right: "read-job", try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			return errorOf(c.calls.Jobs().Info(absentName, q))
		}},
		{right: "submit-job", try: register("")},
		{right: pluginRight, try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			return errorOf(c.calls.CSIPlugins().Info(absentName, q))
		}},
		{right: ReadNodes.Rule, try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			return errorOf(c.calls.Nodes().Info(absentUUID, q))
		}},
		{right: "csi-mount-volume", try: register(CSIVolume), needs: []string{"submit-job", pluginRight}},
		{right: `host_volume "` + namePrefix + `*" { policy = "write" }`, try: register(HostVolume), needs: []string{"submit-job"}},
		{right: "write on variables", try: func(_ *api.QueryOptions, w *api.WriteOptions) error {
			_, err := c.calls.Raw().Write(fmt.Sprintf("/v1/var/%s?cas=%d", variable, absentIndex), api.Variable{Items: api.VariableItems{"probe": "probe"}}, nil, w)
			return err
		}},
		{right: "destroy on variables", try: func(_ *api.QueryOptions, w *api.WriteOptions) error {
			return c.DeleteSecrets(w.Context(), w.Namespace, []string{variable})
		}},
	}
}

func (c *Client) storageProbes() []probe {
	csi, host := c.calls.CSIVolumes(), c.calls.HostVolumes()
	return []probe{
		{right: "csi-list-volume", try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			q.Prefix = absentName
			return errorOf(csi.List(q))
		}},
		{right: "csi-read-volume", try: func(q *api.QueryOptions, _ *api.WriteOptions) error { return errorOf(csi.Info(absentName, q)) }},
		{right: "csi-write-volume", try: func(_ *api.QueryOptions, w *api.WriteOptions) error { return csi.Deregister(absentName, false, w) }},
		{right: "host-volume-read", try: func(q *api.QueryOptions, _ *api.WriteOptions) error { return errorOf(host.Get(absentUUID, q)) }},
		{right: "host-volume-create", try: func(_ *api.QueryOptions, w *api.WriteOptions) error {
			return errorOf(host.Create(&api.HostVolumeCreateRequest{Volume: &api.HostVolume{ID: absentUUID, Namespace: w.Namespace}}, w))
		}},
		{right: "host-volume-delete", try: func(_ *api.QueryOptions, w *api.WriteOptions) error {
			return errorOf(host.Delete(&api.HostVolumeDeleteRequest{ID: absentUUID}, w))
		}},
	}
}

func (c *Client) allocProbes(allocID string) []probe {
	return []probe{
		{right: "read-logs", try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			body, err := c.calls.Raw().Response("/v1/client/fs/logs/"+allocID+"?type=stdout&task="+absentName, q)
			if err != nil {
				return err
			}
			return body.Close()
		}},
		{right: "alloc-exec", try: func(q *api.QueryOptions, _ *api.WriteOptions) error {
			_, err := c.streams.Allocations().Exec(q.Context(), &api.Allocation{ID: allocID}, absentName, false, nil,
				strings.NewReader(""), io.Discard, io.Discard, nil, q)
			return &Refusal{Body: fmt.Sprint(err)} // a WebSocket's refusal has no status
		}},
	}
}
