package nomad

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// ImagesState is what Nomad holds of a template's images.
type ImagesState struct {
	// These are empty unless a job is meant to hold them.
	Edition, Digest string
	Scheduling      bool
	// Unplaced says why nodes that should hold an image do not.
	Unplaced string
	Nodes    []wire.NodeImage

	job JobState
}

// ObserveImages reads the state of the job that holds a template's images.
func (c *Client) ObserveImages(ctx context.Context, ref ImagesRef) (ImagesState, error) {
	id := c.imagesJobID(ref)
	job, err := c.readJob(ctx, ref.Namespace, id)
	if says(err, "job not found") {
		return ImagesState{}, nil
	}
	if err != nil {
		return ImagesState{}, err
	}
	if job.Meta[metaInstallation] != c.config.Installation || job.Meta[metaImagesOf] != ref.TemplateID {
		return ImagesState{}, fmt.Errorf("job %s is not Yurt's, and is left alone", id)
	}
	// Evaluations come first: one that is complete by now has its allocations in the next reply.
	evals, err := c.readEvaluations(ctx, ref.Namespace, id)
	if err != nil {
		return ImagesState{}, err
	}
	allocs, err := c.readAllocations(ctx, ref.Namespace, id)
	if err != nil {
		return ImagesState{}, err
	}
	state := ImagesState{job: summarize(job, evals, allocs), Nodes: nodeImages(job, allocs)}
	if !state.job.Stopped {
		state.Edition, state.Digest, state.Scheduling = job.Meta[metaEdition], job.Meta[metaDigest], state.job.Scheduling
		state.Unplaced = explainUnheld(job, evals, state.Nodes)
	}
	return state, nil
}

func imageOf(group *api.TaskGroup) string { return fmt.Sprint(group.Tasks[0].Config["image"]) }

// nodeImages describes the newest allocation of each image on each node, less those that Nomad has ended.
func nodeImages(job *api.Job, allocs []*api.AllocationListStub) (images []wire.NodeImage) {
	slices.SortFunc(allocs, func(a, b *api.AllocationListStub) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	newest := map[[2]string]*api.AllocationListStub{}
	for _, alloc := range allocs {
		newest[[2]string{alloc.NodeID, alloc.TaskGroup}] = alloc
	}
	for _, alloc := range newest {
		group, leaving := job.LookupTaskGroup(alloc.TaskGroup), *job.Stop || alloc.DesiredStatus != api.AllocDesiredStatusRun
		if group == nil || !live(alloc) && (leaving || alloc.JobVersion != *job.Version) {
			continue
		}
		image := wire.NodeImage{Node: alloc.NodeName, NodeID: alloc.NodeID, Image: imageOf(group), State: wire.ImagesRemoving}
		if !leaving {
			image.State, image.Detail = describePull(alloc)
		}
		images = append(images, image)
	}
	slices.SortFunc(images, byNodeAndImage)
	return images
}

func describePull(alloc *api.AllocationListStub) (state wire.ImagesState, detail string) {
	task := cmp.Or(alloc.TaskStates[holdTask], &api.TaskState{})
	last := &api.TaskEvent{DisplayMessage: "Waiting for the node"}
	if len(task.Events) > 0 {
		last = task.Events[len(task.Events)-1]
	}
	switch cause := strings.TrimPrefix(lastCause(task.Events), "could not start: "); {
	case !live(alloc):
		return wire.ImagesFailed, cause
	case task.State == "running":
		return wire.ImagesPulled, ""
	case last.Type == api.TaskRestarting:
		return wire.ImagesFailed, cause + " (Nomad will try again)"
	}
	return wire.ImagesPulling, last.DisplayMessage
}

// explainUnheld names each image that no node takes, or that a node has no room for.
func explainUnheld(job *api.Job, evals []*api.Evaluation, held []wire.NodeImage) string {
	failed := map[string]*api.AllocationMetric{}
	evals = slices.DeleteFunc(slices.Clone(evals), func(eval *api.Evaluation) bool { return eval.Status != api.EvalStatusComplete })
	if len(evals) > 0 {
		maps.Copy(failed, slices.MaxFunc(evals, func(a, b *api.Evaluation) int { return cmp.Compare(a.ModifyIndex, b.ModifyIndex) }).FailedTGAllocs)
	}
	var causes []string
	for _, group := range job.TaskGroups {
		image, metric := imageOf(group), cmp.Or(failed[*group.Name], &api.AllocationMetric{})
		if metric.NodesExhausted > 0 {
			causes = append(causes, fmt.Sprintf("%s: a node has no free %s to hold it", image, strings.Join(slices.Sorted(maps.Keys(metric.DimensionExhausted)), " or ")))
		} else if !slices.ContainsFunc(held, func(node wire.NodeImage) bool { return node.Image == image }) {
			causes = append(causes, image+": no node with Docker is in service that meets the template's pool, datacenters and constraints")
		}
	}
	return strings.Join(causes, "; ")
}

func byNodeAndImage(a, b wire.NodeImage) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Image, b.Image))
}
