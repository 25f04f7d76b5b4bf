package spaces

import (
	"context"
	"errors"
	"slices"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

var errNoneWarm = errors.New("no warm space fits")

// IsWarm reports whether an unowned space is prepared and its agent waits for an owner.
// A later run is of no use, since what the first one prepared outside its volumes is gone.
func IsWarm(space *model.Space, agent agents.State) bool {
	return space.Wanted == model.WantRunning && space.State == wire.Running && space.Run == 1 &&
		agent.Connected && agent.AllocID == space.AllocID && agent.Status.Phase == protocol.PhaseWarm
}

// claim makes a warm space into the one that is wanted, or returns errNoneWarm. The reconciler tells its agent.
func (s *Service) claim(ctx context.Context, wanted draft, within func(write spaceWrite) error) (space *model.Space, err error) {
	candidates, err := s.claimable(ctx, wanted)
	if err != nil {
		return nil, err
	}
	err = within(func(tx *model.Tx) (*model.Space, error) {
		for _, candidate := range candidates {
			if space, err = tx.Unclaimed(candidate.SpaceID); err != nil {
				return nil, err
			}
			if space != nil && IsWarm(space, s.Agents.State(space.ID)) {
				return space, takeOver(tx, space, wanted)
			}
		}
		return nil, errNoneWarm
	})
	return space, err
}

// claimable lists the warm spaces that a cold start of the wanted one would only repeat.
func (s *Service) claimable(ctx context.Context, wanted draft) ([]model.WarmSpace, error) {
	space, source := wanted.space, wanted.source
	if len(source.Cold) > 0 || len(wanted.chosen) > 0 || space.Wanted != model.WantRunning || space.Version != space.Template.Published {
		return nil, errNoneWarm
	}
	warm, err := s.DB.Read(ctx).WarmSpaces(space.TemplateID)
	if err != nil {
		return nil, err
	}
	warm = slices.DeleteFunc(warm, func(w model.WarmSpace) bool {
		return w.Retired || !IsWarm(w.Space, s.Agents.State(w.SpaceID)) || len(source.Differences(w.Space.Variables, space.Variables)) > 0
	})
	if len(warm) == 0 {
		return nil, errNoneWarm
	}
	inputs, err := s.Renderer.InputsOf(ctx, space.Template, source)
	if err != nil {
		return nil, err
	}
	warm = slices.DeleteFunc(warm, func(w model.WarmSpace) bool { return !inputs.Current(w.Recipe) })
	if len(warm) == 0 || !s.Renderer.MayClaim(ctx, source, space, warm[0]) {
		return nil, errNoneWarm
	}
	// A function such as uuidv4 can make one job expose what its siblings do not.
	allowed := warm[0].Recipe
	return slices.DeleteFunc(warm, func(w model.WarmSpace) bool {
		return !slices.Equal(w.Recipe.Risks, allowed.Risks) || !slices.Equal(w.Recipe.Shared, allowed.Shared)
	}), nil
}

// takeOver leaves the space starting: it runs once its agent reports that it has started up for its owner.
func takeOver(tx *model.Tx, space *model.Space, wanted draft) error {
	setup, err := relaunch(tx, space, wanted.source, wanted.space.Variables)
	if err != nil {
		return err
	}
	as := wanted.space
	space.OwnerID, space.Owner, space.Template, space.Name = as.OwnerID, as.Owner, as.Template, as.Name
	space.Variables, space.Schedule, space.WantedAt = as.Variables, as.Schedule, as.WantedAt
	space.ReadyRun, space.RanVersion, space.RanVariables = 0, 0, nil
	space.State, space.Reason = wire.Starting, setup.StartingUp()
	if err := tx.Claim(space); err != nil {
		return err
	}
	return tx.Note(space, wire.Requested, origin(space)+", warm")
}

// relaunch gives the scripts of a space's current run other values. Its job stays.
func relaunch(tx *model.Tx, space *model.Space, source *templates.Template, values wire.Values) (setup render.Setup, err error) {
	launch, err := tx.Launch(space.ID)
	if err != nil {
		return setup, err
	}
	if setup, err = render.SetupOf(launch); err != nil {
		return setup, err
	}
	if setup.Env, err = source.Environment(values); err != nil {
		return setup, err
	}
	setup.Claimed = true
	launch.Setup, launch.CreatedAt = render.Encode(setup), model.Now()
	return setup, tx.SaveLaunch(launch)
}
