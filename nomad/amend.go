package nomad

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Amendment is what Yurt decides about a space's job, whatever the template says.
type Amendment struct {
	JobRef
	Run          int
	Owner, Space string
	// Sources are the names in Nomad of the space's own volumes, by their names in the template.
	Sources map[string]string
	// Shared are the names in Nomad of shared volumes, by the sources that the template gives.
	Shared   map[string]string
	Defaults wire.JobDefaults
	// The IDs of the node where the space last ran, and of the one that it is pinned to.
	LastNode, PinnedNode string
}

// Amend makes a rendered job into one space's job.
func (c *Client) Amend(job *Job, amendment Amendment) error {
	job.applyDefaults(amendment.Defaults)
	c.name(job, amendment)
	job.runOnce()
	job.stayPut()
	job.place(amendment)
	if err := job.pointAtVolumes(amendment.Sources, amendment.Shared); err != nil {
		return err
	}
	c.lendTools(job)
	c.addAgent(job)
	return nil
}

// A job's name becomes part of its services' default names, which must be host names.
var hostNameSafe = strings.NewReplacer(".", "-", "_", "-")

const longestServiceName = 63

// displayName is OWNER-SPACE. Where a service's name would then be too long, its end gives way to the space's ID.
func (j *Job) displayName(amendment Amendment) string {
	name := hostNameSafe.Replace(amendment.Owner + "-" + amendment.Space)
	room := len(name)
	for group, task := range j.tasks() {
		if len(group.Services)+len(task.Services) > 0 {
			room = min(room, longestServiceName-len("-"+valueOf(group.Name)+"-"+task.Name))
		}
	}
	if room == len(name) {
		return name
	}
	id := amendment.SpaceID[:6]
	return name[:max(room-len(id), 0)] + id
}

func (c *Client) name(job *Job, amendment Amendment) {
	spec := job.spec
	spec.ID = new(c.JobID(amendment.SpaceID))
	spec.Name = new(job.displayName(amendment))
	spec.Namespace = new(amendment.Namespace)
	// Yurt would lose sight of a job in another region.
	spec.Region, spec.Multiregion, spec.Stop = nil, nil, nil
	spec.SetMeta(metaInstallation, c.config.Installation)
	spec.SetMeta(metaSpace, amendment.SpaceID)
	spec.SetMeta(metaRun, strconv.Itoa(amendment.Run))
	spec.SetMeta(metaGroup, valueOf(job.group.Name))
	spec.SetMeta(metaTask, job.task.Name)
}

// Until then a node that is cut off keeps its space, rather than have a second copy write to the same disk.
const outOfContactLimit = 365 * 24 * time.Hour

// runOnce turns off what suits a fleet of servers but not one person's workspace.
func (j *Job) runOnce() {
	// A deployment is of no use here, and Nomad 1.11 can crash on one whose job is purged.
	j.spec.Update = nil
	for _, group := range j.spec.TaskGroups {
		group.Update = &api.UpdateStrategy{MaxParallel: new(0)}
	}
	j.group.Count, j.group.Scaling = new(1), nil
	j.group.ReschedulePolicy = &api.ReschedulePolicy{Attempts: new(0), Unlimited: new(false)}
	if j.group.RestartPolicy == nil && j.task.RestartPolicy == nil {
		j.task.RestartPolicy = &api.RestartPolicy{Attempts: new(0), Mode: new(api.RestartPolicyModeFail)}
	}
}

// stayPut keeps each group that may write to a volume on its node while that is out of contact.
func (j *Job) stayPut() {
	for _, group := range j.spec.TaskGroups {
		// A group need not mount one of the template's volumes to reach it by its path.
		if len(group.Volumes)+len(j.volumes) > 0 && group.Disconnect == nil {
			group.Disconnect = &api.DisconnectStrategy{
				LostAfter: new(outOfContactLimit), Replace: new(false), Reconcile: new(api.ReconcileOptionKeepOriginal),
			}
		}
	}
}

func (j *Job) pointAtVolumes(sources, shared map[string]string) error {
	for _, group := range j.spec.TaskGroups {
		for name, request := range group.Volumes {
			spec := j.specOf(request)
			switch {
			case spec == nil && shared[request.Source] != "":
				request.Source, request.PerAlloc = shared[request.Source], false
			case spec == nil && strings.HasPrefix(request.Source, namePrefix):
				return &Fault{Path: volumePath(group, name, "source"),
					Message: fmt.Sprintf("volume %q names %q, and names that start with %q are Yurt's own", name, request.Source, namePrefix)}
			case spec == nil:
			case spec.Type != cmp.Or(request.Type, HostVolume):
				return &Fault{Path: volumePath(group, name, "type"),
					Message: fmt.Sprintf("volume %q has type %q here but %q in its spec", name, request.Type, spec.Type)}
			case spec.External:
				request.Source, request.PerAlloc = spec.Aliases[0], false
			default:
				request.Source, request.PerAlloc = sources[spec.Name], false
			}
		}
	}
	return nil
}

// lendTools gives exec tasks the programs that a node would otherwise copy into each one's chroot.
func (c *Client) lendTools(job *Job) {
	for group, task := range job.tasks() {
		mounted := slices.ContainsFunc(task.VolumeMounts, func(mount *api.VolumeMount) bool { return valueOf(mount.Destination) == "/usr" })
		if c.config.ToolsVolume != "" && task.Driver == "exec" && !mounted {
			mountReadOnly(group, task, c.config.ToolsVolume, "/usr")
		}
	}
}

func mountReadOnly(group *api.TaskGroup, task *api.Task, source, destination string) {
	name := "yurt:" + source
	if group.Volumes == nil {
		group.Volumes = map[string]*api.VolumeRequest{}
	}
	group.Volumes[name] = &api.VolumeRequest{Name: name, Type: HostVolume, Source: source, ReadOnly: true}
	task.VolumeMounts = append(task.VolumeMounts, &api.VolumeMount{Volume: &name, Destination: &destination, ReadOnly: new(true)})
}

func (j *Job) applyDefaults(defaults wire.JobDefaults) {
	if j.spec.NodePool == nil && defaults.NodePool != "" {
		j.spec.NodePool = new(defaults.NodePool)
	}
	if len(j.spec.Datacenters) == 0 {
		j.spec.Datacenters = defaults.Datacenters
	}
	for _, constraint := range defaults.Constraints {
		j.spec.Constrain(api.NewConstraint(constraint.Attribute, cmp.Or(constraint.Operator, "="), constraint.Value))
	}
	j.spec.Meta = overlay(defaults.Meta, j.spec.Meta)
	for _, task := range j.tasks() {
		task.Env = overlay(defaults.Env, task.Env)
	}
}

// overlay returns a new map with the entries of both, in which over wins.
func overlay(under, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}
