package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const defaultDeadline = "1h"

// mayChange authorizes a change, and sees to it that the change rests on a new survey.
func (s *Service) mayChange(who model.Actor) error {
	err := access.Require(who, access.ManageCluster)
	if err == nil {
		s.surveys.outdated.Store(true)
	}
	return err
}

// record ends a change. If Nomad made it, it is stored and audited even though the caller has hung up.
func (s *Service) record(ctx context.Context, who model.Actor, outcome error, store func(*model.Tx) error) error {
	s.rights.outdated.Store(true)
	s.surveys.outdated.Store(true)
	if outcome != nil {
		return outcome
	}
	return s.DB.Change(context.WithoutCancel(ctx), who, func(tx *model.Tx) error {
		tx.AnnounceNodes()
		return store(tx)
	})
}

// SetInService says whether new work may go to a node. Either way it ends a drain, and nothing that runs.
func (s *Service) SetInService(ctx context.Context, who model.Actor, ref string, inService bool) (wire.Node, error) {
	if err := s.mayChange(who); err != nil {
		return wire.Node{}, err
	}
	node, err := s.Get(ctx, who, ref)
	if err != nil {
		return node, err
	}
	// The pending drain goes first. Nomad has then either been told of it, or never will be.
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.RemovePendingDrain(node.ID) }); err != nil {
		return node, err
	}
	if node.State == wire.NodeDraining {
		if err := s.Nomad.EndDrain(context.WithoutCancel(ctx), node.ID, inService); err != nil {
			return node, err
		}
	}
	if err := s.setInService(ctx, who, node, inService); err != nil {
		return node, err
	}
	return s.Get(ctx, who, node.ID)
}

func (s *Service) setInService(ctx context.Context, who model.Actor, node wire.Node, inService bool) error {
	return s.record(ctx, who, s.Nomad.SetInService(ctx, node.ID, inService), func(tx *model.Tx) error {
		if !inService {
			if err := tx.RetireWarmSpaces(node.ID); err != nil {
				return err
			}
		}
		change := wire.FieldChange{Field: "in_service", Old: strconv.FormatBool(node.Eligible), New: strconv.FormatBool(inService)}
		return tx.Record("node.update", node.Name, node.ID, change)
	})
}

// Drain takes a node out of service and empties it: spaces move or, if they cannot, stop. No volume is touched.
func (s *Service) Drain(ctx context.Context, who model.Actor, ref string, drain wire.Drain) (wire.NodeImpact, error) {
	if err := s.mayChange(who); err != nil {
		return wire.NodeImpact{}, err
	}
	deadline, _ := timetable.Length(cmp.Or(strings.TrimSpace(drain.Deadline), defaultDeadline))
	if deadline == 0 {
		return wire.NodeImpact{}, wire.FieldErrors{"deadline": "must be a length of time, such as 30m or 2h"}
	}
	node, err := s.Get(ctx, who, ref)
	if err != nil {
		return wire.NodeImpact{}, err
	}
	if node.State.Dead() {
		return wire.NodeImpact{}, model.Errorf(model.ErrConflict, "node %s is %s, so nothing on it can be ended in good order; bring it back, or remove it", node.Name, node.State)
	}
	// This comes first, or a space could arrive after the count, and be ended without its shutdown script.
	if err := s.setInService(ctx, who, node, false); err != nil {
		return wire.NodeImpact{}, err
	}
	impact, err := s.forecast(ctx, who, node.ID)
	if err != nil {
		err = fmt.Errorf("node %s is now out of service, but is not being drained: %w", node.Name, err)
	}
	return impact.NodeImpact, s.record(ctx, who, err, func(tx *model.Tx) error {
		if err := s.vacate(tx, impact, "drained", hasShutdownScript); err != nil {
			return err
		}
		if err := tx.PutPendingDrain(model.PendingDrain{NodeID: node.ID, Deadline: deadline}); err != nil {
			return err
		}
		return tx.Record("node.drain", node.Name, node.ID, wire.FieldChange{Field: "deadline", New: deadline.String()})
	})
}

// hasShutdownScript picks the spaces that cannot be left to Nomad, which would end them without it.
func hasShutdownScript(q model.Queries, space *model.Space) (bool, error) {
	launch, err := q.Launch(space.ID)
	if err != nil {
		return false, err
	}
	setup, err := render.SetupOf(launch)
	return setup.Shutdown().Text != "", err
}

// Remove has Nomad forget a dead node, on the caller's word that it runs nothing any more. No volume is touched.
func (s *Service) Remove(ctx context.Context, who model.Actor, ref string) (wire.NodeImpact, error) {
	if err := s.mayChange(who); err != nil {
		return wire.NodeImpact{}, err
	}
	survey, node, err := s.findAfresh(ctx, who, ref)
	if err != nil {
		return wire.NodeImpact{}, err
	}
	tenants := slices.DeleteFunc(slices.Clone(survey.Tenants[node.ID]), func(tenant nomad.Tenant) bool { return tenant.SpaceID == "" })
	if err := s.checkDead(node, tenants); err != nil {
		return wire.NodeImpact{}, err
	}
	impact, err := s.impact(ctx, node, survey.Tenants[node.ID])
	if err != nil {
		return impact.NodeImpact, err
	}
	return impact.NodeImpact, s.record(ctx, who, s.Nomad.RemoveNode(ctx, node.ID), func(tx *model.Tx) error {
		if err := errors.Join(tx.RetireWarmSpaces(node.ID), tx.WriteOffLostAllocs(node.ID)); err != nil {
			return err
		}
		for _, tenant := range tenants {
			if err := tx.WriteOff(tenant.SpaceID, tenant.AllocID); err != nil {
				return err
			}
		}
		// Nomad does not replace an allocation that was out of contact, so each takes a new run.
		if err := s.vacate(tx, impact, "removed", func(model.Queries, *model.Space) (bool, error) { return true, nil }); err != nil {
			return err
		}
		return errors.Join(tx.RemovePendingDrain(node.ID), tx.Record("node.remove", node.Name, node.ID))
	})
}

func (s *Service) checkDead(node wire.Node, tenants []nomad.Tenant) error {
	if !node.State.Dead() {
		return model.Errorf(model.ErrConflict, "node %s is %s, and only a dead node can be removed; drain it, then switch it off", node.Name, node.State)
	}
	for _, tenant := range tenants {
		if agent := s.Agents.State(tenant.SpaceID); agent.Connected && agent.AllocID == tenant.AllocID {
			return model.Errorf(model.ErrConflict,
				"node %s is not dead, since spaces on it still talk to Yurt; bring back its Nomad client, or switch the machine off", node.Name)
		}
	}
	return nil
}

// vacate stops the spaces that cannot move, restarts those of the others that need it or have a new pin, and tells each one why.
func (s *Service) vacate(tx *model.Tx, impact forecast, fate string, needsRestart func(model.Queries, *model.Space) (bool, error)) error {
	node := impact.Node
	for i, affected := range slices.Concat(impact.Moving, impact.Stranded) {
		space, err := tx.Space(affected.ID)
		if errors.Is(err, model.ErrNotFound) || err == nil && space.Wanted != model.WantRunning {
			continue
		}
		if err != nil {
			return err
		}
		note, restart := fmt.Sprintf("Node %s was %s, so the space moves to another", node.Name, fate), false
		if i < len(impact.Moving) {
			restart, err = needsRestart(tx.Queries, space)
		} else {
			note = fmt.Sprintf("Node %s was %s, and the space cannot move: %s", node.Name, fate, affected.Reason)
			err = s.Spaces.Halt(tx, space, note)
		}
		if err != nil {
			return err
		}
		if restart || i < len(impact.Moving) && impact.moves[space.ID].Repinned {
			space.Want(model.WantRunning)
		}
		if err := tx.SaveSpace(space); err != nil {
			return err
		}
		if err := tx.Note(space, wire.Requested, note); err != nil {
			return err
		}
	}
	return nil
}
