package nomad

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Nomad has no call that pulls or removes an image. Its Docker driver pulls one for a task,
// keeps it while any task uses it, and removes it some minutes after the last has ended. So a
// template's images are held by a system job, in which each runs Yurt's agent, idle.

// The keys of the meta of a job that holds images.
const (
	metaImagesOf = "yurt_images_of"
	metaEdition  = "yurt_edition"
	metaDigest   = "yurt_digest"
)

const holdTask = "hold"

// ImagesRef names the job that holds one template's images.
type ImagesRef struct{ TemplateID, Namespace string }

// imagesJobID lies outside the prefix of spaces' jobs, so that nothing takes the job for a space's.
func (c *Client) imagesJobID(ref ImagesRef) string {
	return namePrefix + "images-" + c.config.Installation + "-" + ref.TemplateID
}

// Image is a container image, with what it takes to pull it and where it is needed.
type Image struct {
	Name        string
	Config      map[string]any    // the part of the driver's config that concerns pulling
	Env         map[string]string // the variables that Config names
	Constraints []*api.Constraint
	NodePool    string
	Datacenters []string
}

var pullSettings = []string{"image", "auth", "auth_soft_fail", "force_pull", "image_pull_timeout"}

// Images lists what the job's Docker tasks pull. Call it in place of Amend.
func (j *Job) Images(defaults wire.JobDefaults) (images []Image) {
	j.applyDefaults(defaults)
	for group, task := range j.tasks() {
		name, _ := task.Config["image"].(string)
		if task.Driver != "docker" || name == "" || task.Config["load"] != nil {
			continue
		}
		image := Image{
			Name: name, Config: maps.Clone(task.Config), Env: maps.Clone(task.Env), NodePool: valueOf(j.spec.NodePool), Datacenters: j.spec.Datacenters,
			Constraints: slices.DeleteFunc(slices.Concat(j.spec.Constraints, group.Constraints, task.Constraints), spreadsOut),
		}
		maps.DeleteFunc(image.Config, func(key string, _ any) bool { return !slices.Contains(pullSettings, key) })
		maps.DeleteFunc(image.Env, func(name, _ string) bool { return !strings.Contains(fmt.Sprint(image.Config), "${"+name+"}") })
		images = append(images, image)
	}
	return images
}

// spreadsOut tells a constraint on where tasks are in relation to each other from one on nodes.
func spreadsOut(constraint *api.Constraint) bool {
	return strings.HasPrefix(constraint.Operand, "distinct_")
}

// ImagesJob is the job that holds a template's images, ready to submit.
type ImagesJob struct {
	ImagesRef
	Secrets []TaskSecrets
	spec    *api.Job
}

// Digest differs between any two jobs that differ.
func (j *ImagesJob) Digest() string { return j.spec.Meta[metaDigest] }

// NewImagesJob makes the job that holds some images, each on the nodes that are eligible for it.
// Submitting it with another edition has every node pull again.
func (c *Client) NewImagesJob(ref ImagesRef, templateName, edition string, images []Image) (*ImagesJob, error) {
	// The lowest priority keeps it from pushing other work off a full node.
	spec := api.NewSystemJob(c.imagesJobID(ref), "images of "+templateName, "", 1)
	spec.Region, spec.Namespace = nil, &ref.Namespace
	images = spanNodes(spec, slices.Clone(images))
	spec.Meta = map[string]string{metaInstallation: c.config.Installation, metaImagesOf: ref.TemplateID, metaEdition: edition}
	for _, image := range images {
		// A group for each, so that one that cannot be pulled does not take the others down.
		if name := "image-" + digestOf([]any{image.Name, image.Constraints}); spec.LookupTaskGroup(name) == nil {
			spec.AddTaskGroup(c.holder(name, image))
		}
	}
	secrets, err := (&Job{spec: spec}).MoveSecrets()
	spec.Meta[metaDigest] = digestOf([]any{spec, secrets})
	return &ImagesJob{ImagesRef: ref, Secrets: secrets, spec: spec}, err
}

// spanNodes gives a job the pool and datacenters of its images. A group can have neither
// of its own, so where they differ the job takes all, and each image is held by a constraint.
func spanNodes(spec *api.Job, images []Image) []Image {
	first := images[0]
	spec.NodePool, spec.Datacenters = &first.NodePool, first.Datacenters
	poolsDiffer := slices.ContainsFunc(images, func(image Image) bool { return image.NodePool != first.NodePool })
	datacentersDiffer := slices.ContainsFunc(images, func(image Image) bool { return !slices.Equal(image.Datacenters, first.Datacenters) })
	if poolsDiffer {
		spec.NodePool = new(AnyPool)
	}
	if datacentersDiffer {
		spec.Datacenters = []string{"*"}
	}
	for i := range images {
		image := &images[i]
		if poolsDiffer && image.NodePool != AnyPool {
			image.Constraints = append(slices.Clip(image.Constraints), api.NewConstraint("${node.pool}", "=", cmp.Or(image.NodePool, DefaultPool)))
		}
		if datacentersDiffer && len(image.Datacenters) > 0 {
			image.Constraints = append(slices.Clip(image.Constraints), api.NewConstraint("${node.datacenter}", api.ConstraintRegex, anyOf(image.Datacenters)))
		}
	}
	return images
}

// anyOf turns names, in which * stands for any text, into a regular expression.
func anyOf(globs []string) string {
	patterns := make([]string, len(globs))
	for i, glob := range globs {
		patterns[i] = strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
	}
	return "^(" + strings.Join(patterns, "|") + ")$"
}

func digestOf(value any) string {
	encoded, _ := json.Marshal(value) // only plain data is passed here
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// holder runs none of the image's own programs, so the image needs no shell.
func (c *Client) holder(name string, image Image) *api.TaskGroup {
	task := &api.Task{
		Name: holdTask, Driver: "docker", Config: image.Config, Env: overlay(image.Env, nil),
		Resources: &api.Resources{CPU: new(1), MemoryMB: new(32)},
		LogConfig: &api.LogConfig{Disabled: new(true), MaxFiles: new(1), MaxFileSizeMB: new(1)},
	}
	group := api.NewTaskGroup(name, 1).AddTask(task).RequireDisk(&api.EphemeralDisk{SizeMB: new(32)})
	group.Constraints = image.Constraints
	group.Update = &api.UpdateStrategy{MaxParallel: new(0)} // no deployment, as for a space
	// Seldom enough that a wrong password does not hammer the registry.
	group.RestartPolicy = &api.RestartPolicy{Attempts: new(1), Delay: new(time.Minute), Interval: new(30 * time.Minute), Mode: new(api.RestartPolicyModeDelay)}
	maps.Copy(task.Config, map[string]any{
		"entrypoint": []any{c.deliverAgent(group, task), "idle"}, "network_mode": "none", "cap_drop": []any{"all"},
		"healthchecks": []any{map[string]any{"disable": true}},
	})
	return group
}

// SubmitImages registers the job that holds a template's images, in place of the one last seen.
func (c *Client) SubmitImages(ctx context.Context, job *ImagesJob, replaces ImagesState) error {
	return c.register(ctx, job.Namespace, job.spec, replaces.job.Revision)
}

// ReleaseImages takes the next step in removing the job that holds a template's images, and reports whether it is gone.
func (c *Client) ReleaseImages(ctx context.Context, ref ImagesRef) (gone bool, err error) {
	state, err := c.ObserveImages(ctx, ref)
	if err != nil || !state.job.Exists {
		return err == nil, err
	}
	// Purging a job that is not quiet can crash Nomad's server.
	purge := state.job.Quiet()
	if state.job.Stopped && !purge {
		return false, nil
	}
	err = c.deregister(ctx, ref.Namespace, c.imagesJobID(ref), purge)
	return purge && err == nil, err
}
