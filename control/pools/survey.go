package pools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// After each failure in a row, a pool waits twice as long.
const firstRetry, slowestRetry = 2 * time.Second, 15 * time.Minute

const (
	// longestAbsence is how long a warm space's agent may be away before the space is replaced.
	longestAbsence = time.Minute
	// longestDoubt is how long a doubted space is kept, for its agent to return and vouch for it.
	longestDoubt = 5 * time.Minute
)

// origin is what a template's warm spaces are made from now.
type origin struct {
	template *model.Template
	version  *model.TemplateVersion
	source   *templates.Template
	inputs   render.Inputs
}

func (s *Service) originOf(ctx context.Context, templateID string) (from origin, err error) {
	if from.template, err = s.DB.Read(ctx).Template(templateID); err != nil {
		return from, err
	}
	if from.version, err = s.DB.Read(ctx).Version(from.template, from.template.Published); err != nil {
		return from, err
	}
	if from.source, err = s.Renderer.Load(ctx, from.version); err != nil {
		return from, err
	}
	from.inputs, err = s.Renderer.InputsOf(ctx, from.template, from.source)
	return from, err
}

// values returns the values of a pool's spaces, or why it can have none.
func (from origin) values(preset string) (wire.Values, error) {
	refuse := func(why string) (wire.Values, error) {
		return nil, model.Errorf(model.ErrConflict, "template %q cannot be kept warm: %s", from.template.Name, why)
	}
	switch {
	case from.template.Published == 0:
		return refuse("it has only drafts")
	case from.template.Deprecated != "":
		return refuse("it takes no new spaces")
	case len(from.source.Cold) > 0:
		return refuse(strings.Join(from.source.Cold, "; "))
	}
	given, err := spaces.PresetValues(from.source, preset)
	if err != nil {
		return nil, err
	}
	values, err := from.source.WarmValues(given)
	if err != nil {
		return refuse(err.Error() + "; give it a default, or pool a preset that sets it")
	}
	return values, nil
}

// survey is one pool as it stands, with its spaces sorted by what is to become of them, oldest first.
type survey struct {
	model.Pool
	origin
	variables wire.Values
	obstacle  error // why it can have no spaces

	warm, starting []*model.Space
	outdated, dead []*model.Space
	// The doubted spaces that are of no more use, and that no agent will vouch for.
	unvouched []*model.Space
	vouched   []model.WarmSpace // doubted until now
	leaving   int
}

// survey looks at the pools of one template, or with "" of all. Spaces that outlive their pool make one of size 0.
func (s *Service) survey(ctx context.Context, templateID string) ([]*survey, error) {
	pools, err := s.DB.Read(ctx).Pools(templateID)
	if err != nil {
		return nil, err
	}
	unclaimed, err := s.DB.Read(ctx).WarmSpaces(templateID)
	if err != nil {
		return nil, err
	}
	for _, w := range unclaimed {
		if !slices.ContainsFunc(pools, func(pool model.Pool) bool { return holds(pool, w) }) {
			pools = append(pools, model.Pool{TemplateID: w.TemplateID, Preset: w.Preset})
		}
	}
	var surveys []*survey
	for _, pool := range pools {
		from, err := s.originOf(ctx, pool.TemplateID)
		if errors.Is(err, model.ErrNotFound) {
			continue // deleted just now, and its pools with it
		} else if err != nil {
			return nil, err
		}
		found := &survey{Pool: pool, origin: from}
		found.variables, found.obstacle = from.values(pool.Preset)
		if pool.Setback != nil && pool.Setback.Inputs != from.inputs.Digest(nil) {
			found.Setback = nil // its cause may be mended
		}
		for _, w := range unclaimed {
			if holds(pool, w) {
				found.sort(w, s.Agents.State(w.SpaceID), model.Now())
			}
		}
		surveys = append(surveys, found)
	}
	return surveys, nil
}

func holds(pool model.Pool, w model.WarmSpace) bool {
	return pool.TemplateID == w.TemplateID && pool.Preset == w.Preset
}

func (p *survey) sort(w model.WarmSpace, agent agents.State, now time.Time) {
	space, absence := w.Space, time.Duration(0)
	if !agent.Connected {
		absence = now.Sub(agent.Since)
	}
	if w.Doubted && vouches(agent, space) {
		p.vouched, w.Doubted = append(p.vouched, w), false
	}
	over := space.Wanted != model.WantRunning || space.Run != 1
	outdated := p.obstacle != nil || !p.inputs.Current(w.Recipe) || w.Retired || space.Run != 1 || space.Failure == model.WarmSpaceMoved
	dead := over || space.ReadyRun == space.Run && absence > longestAbsence
	switch {
	case space.Wanted == model.WantDeleted:
		p.leaving++
	case w.Doubted && (outdated || dead || len(p.warm)+len(p.starting) >= p.Size):
		if over || absence > longestDoubt {
			p.unvouched = append(p.unvouched, space)
		}
		p.leaving++
	case outdated:
		p.outdated = append(p.outdated, space)
	case spaces.IsWarm(space, agent):
		p.warm = append(p.warm, space)
	case dead:
		p.dead = append(p.dead, space)
	default:
		p.starting = append(p.starting, space)
	}
}

// vouches reports whether an agent shows that its space has never had an owner.
// Only the first can: a later one knows no more than the database has told it.
func vouches(agent agents.State, space *model.Space) bool {
	return space.Wanted == model.WantRunning && space.Run == 1 && agent.Connected && agent.AllocID == space.AllocID &&
		(agent.Status.Phase == protocol.PhasePreparing || agent.Status.Phase == protocol.PhaseWarm)
}

// failing reports whether no space has become warm that was begun after the last failure.
func (p *survey) failing() bool {
	return p.Setback != nil && len(p.warm) < p.Size &&
		!slices.ContainsFunc(p.warm, func(space *model.Space) bool { return space.CreatedAt.After(p.Setback.At) })
}

func (p *survey) retryAt() time.Time {
	const mostDoublings = 16
	return p.Setback.At.Add(min(firstRetry<<min(p.Setback.Failures-1, mostDoublings), slowestRetry))
}

func (p *survey) view() wire.Pool {
	view := wire.Pool{
		Template: p.template.Name, Preset: p.Preset, Size: p.Size,
		Warm: len(p.warm), Starting: len(p.starting), Leaving: p.leaving + len(p.outdated) + len(p.dead),
	}
	if len(p.starting) > 0 {
		view.Progress = p.starting[0].Reason
	}
	if p.obstacle != nil && p.Size > 0 {
		view.Trouble = p.obstacle.Error()
	} else if p.failing() {
		view.Trouble, view.RetryAt = p.Setback.Reason, p.retryAt()
	}
	return view
}
