// Package pools keeps spaces started and unowned, so that creating one takes no start.
// It only adds and discards such spaces: the reconciler runs them like any other, and
// package spaces claims them. It never touches a space that has an owner.
// A server that takes up the pools doubts their spaces before its reconciler runs, until each agent vouches for its own.
package pools

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// Service is the use cases of warm pools.
type Service struct {
	DB       *model.DB
	Renderer *render.Renderer
	Agents   *agents.Registry
	Hub      *live.Hub
	Log      *slog.Logger
}

// MayResize refuses whoever may not size pools. Warm spaces count against nobody's
// quota, so writing templates is not enough.
func MayResize(who model.Actor) error {
	return cmp.Or(access.Require(who, access.ManageTemplates), access.Require(who, access.ManageSettings))
}

// List describes the pools of one template, or with "" of all.
func (s *Service) List(ctx context.Context, who model.Actor, name string) ([]wire.Pool, error) {
	if err := access.RequireRead(who, access.ManageTemplates); err != nil {
		return nil, err
	}
	templateID := ""
	if name != "" {
		template, _, err := catalog.Find(s.DB.Read(ctx), who, name, 0)
		if err != nil {
			return nil, err
		}
		templateID = template.ID
	}
	surveys, err := s.survey(ctx, templateID)
	views := make([]wire.Pool, len(surveys))
	for i, pool := range surveys {
		views[i] = pool.view()
	}
	slices.SortStableFunc(views, func(a, b wire.Pool) int { return cmp.Compare(a.Template, b.Template) })
	return views, err
}

// Resize says how many spaces to keep warm. It refuses a pool that could hold none, and has one that failed try again now.
func (s *Service) Resize(ctx context.Context, who model.Actor, name string, request wire.PoolSize) (wire.Pool, error) {
	if err := MayResize(who); err != nil {
		return wire.Pool{}, err
	}
	template, _, err := catalog.Find(s.DB.Read(ctx), who, name, 0)
	if err != nil {
		return wire.Pool{}, err
	}
	if request.Size < 0 || request.Size > wire.LargestPool {
		return wire.Pool{}, wire.FieldErrors{"size": fmt.Sprintf("must be from 0 to %d", wire.LargestPool)}
	}
	pool := &model.Pool{TemplateID: template.ID, Preset: request.Preset, Size: request.Size}
	if err := s.check(ctx, who, pool); err != nil {
		return wire.Pool{}, err
	}
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		if _, err := tx.Template(template.ID); err != nil {
			return err
		}
		if err := tx.SetPool(pool); err != nil {
			return err
		}
		return tx.SaveSetback(pool)
	})
	if err != nil {
		return wire.Pool{}, err
	}
	return s.get(ctx, who, template.Name, pool.Preset)
}

func (s *Service) check(ctx context.Context, who model.Actor, pool *model.Pool) error {
	if pool.Size == 0 {
		return nil
	}
	from, err := s.originOf(ctx, pool.TemplateID)
	if err != nil {
		return err
	}
	if _, err := from.values(pool.Preset); err != nil {
		return err
	}
	if len(render.Unaccepted(from.template, from.version.Risks)) > 0 {
		return access.Require(who, access.RunRiskyJobs)
	}
	return nil
}

// get describes one pool. One that does not exist has size 0.
func (s *Service) get(ctx context.Context, who model.Actor, template, preset string) (wire.Pool, error) {
	views, err := s.List(ctx, who, template)
	if at := slices.IndexFunc(views, func(view wire.Pool) bool { return view.Preset == preset }); at >= 0 {
		return views[at], err
	}
	return wire.Pool{Template: template, Preset: preset}, err
}

// concernsPools counts agents in: one that returns makes its space warm again with no change to any record.
func concernsPools(changed model.Changed) bool {
	return changed.Subject == model.PoolChanged || changed.Subject == model.TemplateChanged ||
		changed.Subject == model.AgentChanged && changed.OwnerID == ""
}

// Watch signals each change to any pool, until ctx ends.
func (s *Service) Watch(ctx context.Context) <-chan struct{} { return s.Hub.Watch(ctx, concernsPools) }

// Follow yields a pool now, and again after each change to it, until ctx ends.
func (s *Service) Follow(ctx context.Context, who model.Actor, pool wire.Pool) iter.Seq2[wire.Pool, error] {
	return live.Follow(ctx, s.Hub, concernsPools, func() (wire.Pool, error) { return s.get(ctx, who, pool.Template, pool.Preset) })
}
