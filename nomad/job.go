package nomad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/templates"
)

// Parse has Nomad turn HCL into a job. It is a templates.Parser.
func (c *Client) Parse(ctx context.Context, hcl, variables string) ([]byte, error) {
	var job json.RawMessage
	// Jobs.ParseHCLOpts takes no context.
	err := write(ctx, callTimeout, "", func(options *api.WriteOptions) error {
		_, err := c.calls.Raw().Write("/v1/jobs/parse", api.JobsParseRequest{JobHCL: hcl, Variables: variables}, &job, options)
		return err
	})
	var refusal *Refusal
	if errors.As(err, &refusal) && refusal.Status == http.StatusBadRequest {
		return nil, templates.Refusal(refusal.Body)
	}
	return job, err
}

// Fault is a reason why a job cannot be a space.
type Fault struct {
	// Path leads to the cause within the job block, as templates.Template.Locate takes it.
	Path          []string
	Message, Hint string
}

func (f *Fault) Error() string { return f.Message }

// Job is a rendered template on its way to becoming a space's job.
type Job struct {
	spec    *api.Job
	group   *api.TaskGroup // where people work
	task    *api.Task
	volumes []templates.Volume
}

// ReadJob finds the task where people work: the one named, or else the first main task.
func ReadJob(rendered *templates.Rendered, taskName string) (*Job, error) {
	job := &Job{volumes: rendered.Volumes}
	if err := json.Unmarshal(rendered.Job, &job.spec); err != nil {
		return nil, fmt.Errorf("reading the job that Nomad parsed: %w", err)
	}
	if kind := job.spec.Type; kind != nil && *kind != api.JobTypeService {
		return nil, &Fault{Path: []string{"type"}, Message: fmt.Sprintf("a space needs a service job, not a %s job", *kind)}
	}
	for _, spec := range job.volumes {
		if spec.External && strings.HasPrefix(spec.Aliases[0], namePrefix) {
			return nil, &Fault{Message: fmt.Sprintf("volume %q is %q, and names that start with %q are Yurt's own", spec.Name, spec.Aliases[0], namePrefix)}
		}
		if origin := spec.SnapshotID + spec.CloneID; strings.Contains(origin, namePrefix) {
			return nil, &Fault{
				Message: fmt.Sprintf("volume %q is a copy of %q, and names with %q are Yurt's own", spec.Name, origin, namePrefix),
				Hint:    `Its owner can copy it with "yurt volume fork".`,
			}
		}
	}
	var names []string
	for group, task := range job.tasks() {
		if task.Name == taskName || taskName == "" && task.Lifecycle.Empty() {
			job.group, job.task = group, task
			return job, nil
		}
		names = append(names, task.Name)
	}
	if taskName == "" {
		return nil, &Fault{Message: "the job has no main task for people to work in"}
	}
	return nil, &Fault{Message: fmt.Sprintf("the job has no task %q", taskName), Hint: "Its tasks are: " + strings.Join(names, ", ")}
}

// Namespace is the one that the template asks for, or empty.
func (j *Job) Namespace() string { return valueOf(j.spec.Namespace) }

// Encode returns the job in Nomad's JSON form.
func (j *Job) Encode() ([]byte, error) { return json.Marshal(j.spec) }

func (j *Job) tasks() iter.Seq2[*api.TaskGroup, *api.Task] {
	return func(yield func(*api.TaskGroup, *api.Task) bool) {
		for _, group := range j.spec.TaskGroups {
			for _, task := range group.Tasks {
				if !yield(group, task) {
					return
				}
			}
		}
	}
}

// specOf finds the template's volume spec that a group asks for, if there is one.
func (j *Job) specOf(request *api.VolumeRequest) *templates.Volume {
	at := slices.IndexFunc(j.volumes, func(volume templates.Volume) bool {
		return slices.Contains(volume.Aliases, request.Source) ||
			request.PerAlloc && slices.Contains(volume.Aliases, request.Source+"[0]")
	})
	if at < 0 {
		return nil
	}
	return &j.volumes[at]
}

// SourcesWithoutSpec lists the volumes that the job mounts and its template does not describe. Call it before Amend.
func (j *Job) SourcesWithoutSpec() (sources []string) {
	for _, group := range j.spec.TaskGroups {
		for _, request := range group.Volumes {
			if j.specOf(request) == nil {
				sources = append(sources, request.Source)
			}
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func taskPath(group *api.TaskGroup, task *api.Task, rest ...string) []string {
	return append([]string{"group", valueOf(group.Name), "task", task.Name}, rest...)
}

func volumePath(group *api.TaskGroup, name string, rest ...string) []string {
	return append([]string{"group", valueOf(group.Name), "volume", name}, rest...)
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
