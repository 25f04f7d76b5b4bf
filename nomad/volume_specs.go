package nomad

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/templates"
)

// OwnVolumes returns the specs of the volumes that each space gets for itself,
// completed from the job. Call it after Amend, with the same sources.
func (j *Job) OwnVolumes(sources map[string]string) []templates.Volume {
	var own []templates.Volume
	for _, spec := range j.volumes {
		if spec.External {
			continue
		}
		group, request := requestFor(j.spec, sources[spec.Name])
		if len(spec.Capabilities) == 0 && request.AccessMode != "" && request.AttachmentMode != "" {
			spec.Capabilities = []templates.Capability{{AccessMode: request.AccessMode, AttachmentMode: request.AttachmentMode}}
		}
		if spec.Type == HostVolume && spec.NodeID == "" {
			spec.NodePool = cmp.Or(spec.NodePool, valueOf(j.spec.NodePool))
			spec.Constraints = slices.Concat(spec.Constraints, j.placement(cmp.Or(group, j.group)))
		}
		own = append(own, spec)
	}
	return own
}

// requestFor finds the group that asks for a source, if any does.
func requestFor(job *api.Job, source string) (*api.TaskGroup, api.VolumeRequest) {
	for _, group := range job.TaskGroups {
		for _, request := range group.Volumes {
			if request.Source == source {
				return group, *request
			}
		}
	}
	return nil, api.VolumeRequest{}
}

// placement keeps a host volume, which never moves, to the nodes where its group can run.
func (j *Job) placement(group *api.TaskGroup) []templates.Constraint {
	var placement []templates.Constraint
	constraints := slices.Concat(j.spec.Constraints, group.Constraints)
	for _, task := range group.Tasks {
		constraints = append(constraints, task.Constraints...)
		placement = append(placement, templates.Constraint{Attribute: "${attr.driver." + task.Driver + "}", Operator: "is_set"})
	}
	if datacenters := strings.Join(j.spec.Datacenters, ","); datacenters != "" && !strings.Contains(datacenters, "*") {
		placement = append(placement, templates.Constraint{Attribute: "${node.datacenter}", Operator: "set_contains_any", Value: datacenters})
	}
	for _, constraint := range constraints {
		if !spreadsOut(constraint) {
			placement = append(placement, templates.Constraint{Attribute: constraint.LTarget, Operator: cmp.Or(constraint.Operand, "="), Value: constraint.RTarget})
		}
	}
	return placement
}
