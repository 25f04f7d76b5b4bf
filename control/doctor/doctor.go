// Package doctor compares the database with Nomad and says what is wrong, each thing
// with its remedy. Looking changes nothing, and an action is carried out only on
// request. It never erases data, and never lists or touches what is another installation's.
package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Service is the doctor's use cases. All are for admins.
type Service struct {
	DB     *model.DB
	Nomad  *nomad.Client
	Agents *agents.Registry
}

// A cure carries out the action of a finding.
type cure func(context.Context, model.Actor, wire.Fix) error

// exam is one look at everything.
type exam struct {
	*Service
	wire.Checkup
	cures map[string]cure
	// orphanUsing gives the orphaned job that has a volume, by the volume's name or ID in Nomad.
	orphanUsing map[string]*nomad.HeldJob

	// These were read before Nomad was. What differs is read again, since it may only have changed meanwhile.
	spaces  []model.Space
	volumes []model.Volume
}

// Examine lists what is wrong.
func (s *Service) Examine(ctx context.Context, who model.Actor) (wire.Checkup, error) {
	e, err := s.examine(ctx, who)
	if err != nil {
		return wire.Checkup{}, err
	}
	return wire.Checkup{Findings: wire.List(e.Findings), Unchecked: wire.List(e.Unchecked)}, nil
}

// Fix looks again, and carries out a finding's action if the finding still stands.
func (s *Service) Fix(ctx context.Context, who model.Actor, findingID string, fix wire.Fix) error {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return err
	}
	e, err := s.examine(ctx, who)
	if err != nil {
		return err
	}
	if cure := e.cures[findingID]; cure != nil {
		return cure(ctx, who, fix)
	}
	if at := slices.IndexFunc(e.Findings, func(finding wire.Finding) bool { return finding.ID == findingID }); at >= 0 {
		return model.Errorf(model.ErrConflict, "Yurt cannot mend this itself. %s", e.Findings[at].Remedy)
	}
	return model.NotFound("finding", findingID)
}

func (s *Service) examine(ctx context.Context, who model.Actor) (e *exam, err error) {
	if err := access.RequireRead(who, access.ManageSettings); err != nil {
		return nil, err
	}
	e = &exam{Service: s, cures: map[string]cure{}, orphanUsing: map[string]*nomad.HeldJob{}}
	if e.spaces, err = s.DB.Read(ctx).Spaces(model.SpaceFilter{WithUnowned: true}); err != nil {
		return nil, err
	}
	if e.volumes, err = s.DB.Read(ctx).Volumes(model.VolumeFilter{}); err != nil {
		return nil, err
	}
	e.checkAgentURL(ctx)
	e.checkDeletions()
	return e, e.checkNomad(ctx)
}

// namespaces lists those that are allowed, and those that once were and still hold something.
func (e *exam) namespaces() []string {
	namespaces := e.Nomad.Namespaces()
	for _, space := range e.spaces {
		namespaces = append(namespaces, space.Namespace)
	}
	for _, volume := range e.volumes {
		namespaces = append(namespaces, volume.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// found adds a finding about the subject with this ID. The cure is nil if it has no action.
func (e *exam) found(subject string, finding wire.Finding, cure cure) {
	finding.ID = strings.TrimSuffix(string(finding.Kind)+"-"+subject, "-")
	e.Findings, e.cures[finding.ID] = append(e.Findings, finding), cure
}
