package spaces

import (
	"cmp"
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Usage returns what a space uses. Where its agent knows no limit, the job's stands in.
func (s *Service) Usage(ctx context.Context, who model.Actor, ref string) (wire.Usage, error) {
	space, err := Find(s.DB.Read(ctx), who, access.See, ref)
	if err != nil {
		return wire.Usage{}, err
	}
	agent := s.Agents.State(space.ID)
	if !agent.Connected {
		return wire.Usage{}, model.Errorf(model.ErrConflict, "space %q %s, and reports no usage now", space.Name, space.State.Predicate())
	}
	launch, err := s.DB.Read(ctx).Launch(space.ID)
	if err != nil {
		return wire.Usage{}, err
	}
	limits, err := nomad.LimitsOf([]byte(launch.Job))
	measured := agent.Status.Usage
	limits.Memory, limits.Disk = cmp.Or(measured.MemoryLimit, limits.Memory), cmp.Or(measured.DiskLimit, limits.Disk)
	return wire.Usage{Now: agents.SampleOf(measured, model.Now()), Limits: limits, History: wire.List(agent.History)}, err
}
