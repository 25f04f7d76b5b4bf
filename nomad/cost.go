package nomad

import (
	"cmp"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// coreMHz is what a reserved core counts for. Its true speed is unknown until Nomad has chosen a node.
const coreMHz = 2500

// proxyResources is what Nomad gives the task that it adds for a Connect sidecar or gateway.
var proxyResources = api.Resources{CPU: new(250), MemoryMB: new(128)}

// Cost is what one run of the job asks of Nomad, over all of its groups. Call it after Amend.
func (j *Job) Cost() wire.Amounts {
	cost := wire.Amounts{Running: 1}
	for _, group := range j.spec.TaskGroups {
		count := bounded(countOf(group))
		cost.CPU = bounded(cost.CPU + count*peak(group, cpuOf))
		cost.Memory = bounded(cost.Memory + count*peak(group, memoryOf))
	}
	return cost
}

// bounded keeps a figure that a variable chose from overflowing, or from paying for others by being negative.
func bounded(amount int) int { return min(max(amount, 0), 1<<30) }

func countOf(group *api.TaskGroup) int {
	switch {
	case group.Count != nil:
		return *group.Count
	case group.Scaling != nil && group.Scaling.Min != nil:
		return int(*group.Scaling.Min)
	}
	return 1
}

func cpuOf(resources api.Resources) int {
	return cmp.Or(bounded(valueOf(resources.Cores))*coreMHz, valueOf(resources.CPU), *api.DefaultResources().CPU)
}

func memoryOf(resources api.Resources) int {
	return max(cmp.Or(valueOf(resources.MemoryMB), *api.DefaultResources().MemoryMB), valueOf(resources.MemoryMaxMB))
}

// peak adds up as Nomad's scheduler does: tasks that end before the main ones, or begin after them, share their room.
func peak(group *api.TaskGroup, of func(api.Resources) int) int {
	var throughout, before, during, after int
	for _, task := range group.Tasks {
		switch amount, lifecycle := bounded(of(valueOf(task.Resources))), valueOf(task.Lifecycle); {
		case lifecycle.Hook == api.TaskLifecycleHookPoststop:
			after += amount
		case lifecycle.Hook != api.TaskLifecycleHookPrestart:
			during += amount
		case lifecycle.Sidecar:
			throughout += amount
		default:
			before += amount
		}
	}
	for _, service := range group.Services {
		if connect := valueOf(service.Connect); connect.SidecarService != nil || connect.Gateway != nil {
			resources := proxyResources
			resources.Merge(valueOf(connect.SidecarTask).Resources)
			given := valueOf(valueOf(connect.SidecarTask).Resources)
			resources.Cores, resources.MemoryMaxMB = given.Cores, given.MemoryMaxMB // Merge leaves these out
			throughout += bounded(of(resources))
		}
	}
	return bounded(throughout + max(before, during, after))
}
