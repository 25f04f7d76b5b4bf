package nomad

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// LimitsOf returns what a stored job sets aside for the task where people work.
func LimitsOf(encoded []byte) (limits wire.Limits, err error) {
	job := Job{spec: &api.Job{}}
	if err := json.Unmarshal(encoded, job.spec); err != nil {
		return limits, fmt.Errorf("reading a stored job: %w", err)
	}
	for group, task := range job.tasks() {
		if valueOf(group.Name) == job.spec.Meta[metaGroup] && task.Name == job.spec.Meta[metaTask] {
			resources := valueOf(task.Resources)
			limits = wire.Limits{
				Cores: valueOf(resources.Cores), MHz: valueOf(resources.CPU),
				Memory: int64(cmp.Or(max(valueOf(resources.MemoryMaxMB), 0), valueOf(resources.MemoryMB))) << 20,
				Disk:   int64(valueOf(valueOf(group.EphemeralDisk).SizeMB)) << 20,
			}
		}
	}
	return limits, nil
}
