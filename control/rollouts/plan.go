package rollouts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	mostNamed     = 10_000
	longestDetail = 2000
)

// What a step says of a space that it leaves alone.
const (
	isDeleted  = "It is being deleted, or has been"
	notRunning = "It is not running"
)

// Preview says what Start would do to each space, or why it would leave it alone.
func (s *Service) Preview(ctx context.Context, who model.Actor, request wire.NewRollout) (wire.RolloutPlan, error) {
	steps, err := s.plan(ctx, who, request)
	return planOf(request, steps), err
}

func planOf(request wire.NewRollout, steps []model.RolloutStep) (plan wire.RolloutPlan) {
	plan.Steps, plan.Counts = viewSteps(steps)
	digest := sha256.New()
	for _, step := range steps {
		if step.State == wire.StepWaiting {
			fmt.Fprintln(digest, request.Kind, step.SpaceID, step.ToVersion, step.Detaches)
		}
	}
	plan.Digest = fmt.Sprintf("%x", digest.Sum(nil))
	return plan
}

func (s *Service) plan(ctx context.Context, who model.Actor, request wire.NewRollout) ([]model.RolloutStep, error) {
	if err := access.Require(who, access.ManageSpaces); err != nil {
		return nil, err
	}
	if err := validate(request); err != nil {
		return nil, err
	}
	chosen, err := choose(s.DB.Read(ctx), who, request)
	if err != nil {
		return nil, err
	}
	busy, err := busySpaces(s.DB.Read(ctx))
	if err != nil {
		return nil, err
	}
	steps := make([]model.RolloutStep, len(chosen))
	for i := range chosen {
		if steps[i], err = s.planStep(ctx, who, request.Kind, &chosen[i], busy[chosen[i].ID]); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// busySpaces says, by ID, why a rollout must leave some spaces alone.
func busySpaces(q model.Queries) (map[string]string, error) {
	steps, err := q.OpenRolloutSteps()
	if err != nil {
		return nil, err
	}
	busy := map[string]string{}
	for _, step := range steps {
		busy[step.SpaceID] = "Rollout " + step.RolloutID + " is not done with it"
	}
	throwaways, err := q.OpenThrowaways()
	for _, throwaway := range throwaways {
		busy[throwaway.SpaceID] = "It is a throwaway, and a restart would end its command"
	}
	return busy, err
}

func validate(request wire.NewRollout) error {
	faults := wire.FieldErrors{}
	if request.Kind != wire.UpdateRollout && request.Kind != wire.RestartRollout {
		faults["kind"] = "must be update or restart"
	}
	if request.AtOnce < 0 || request.AtOnce > MostAtOnce {
		faults["at_once"] = fmt.Sprintf("must be from 1 to %d", MostAtOnce)
	}
	if request.MaxFailures < 0 {
		faults["max_failures"] = "must not be negative"
	}
	if len(request.Spaces) > mostNamed {
		faults["spaces"] = fmt.Sprintf("must be at most %d", mostNamed)
	}
	// A script's empty variable must not come to mean everyone's spaces.
	if !request.All && !request.Outdated && len(request.Spaces) == 0 && names.Fold(request.Template+request.Owner) == "" {
		faults["all"] = "must be set, unless spaces are chosen by name, template, owner or being outdated"
	}
	return faults.OrNil()
}

// choose refuses a name that means nothing, rather than match no space.
func choose(q model.Queries, who model.Actor, request wire.NewRollout) ([]model.Space, error) {
	filter := model.SpaceFilter{Template: names.Fold(request.Template), Outdated: request.Outdated}
	if filter.Template != "" {
		if _, _, err := catalog.Find(q, who, filter.Template, 0); err != nil {
			return nil, err
		}
	}
	if names.Fold(request.Owner) != "" {
		owner, err := q.UserNamed(request.Owner)
		if err != nil {
			return nil, err
		}
		filter.OwnerID = owner.ID
	}
	named := map[string]bool{}
	for _, ref := range request.Spaces {
		space, err := spaces.Find(q, who, access.Manage, ref)
		if err != nil {
			return nil, err
		}
		named[space.ID] = true
	}
	matching, err := q.Spaces(filter)
	return slices.DeleteFunc(matching, func(space model.Space) bool { return len(named) > 0 && !named[space.ID] }), err
}

func (s *Service) planStep(ctx context.Context, who model.Actor, kind wire.RolloutKind, space *model.Space, busy string) (model.RolloutStep, error) {
	step := model.RolloutStep{
		SpaceID: space.ID, SpaceName: space.FullName(), FromVersion: space.Version, ToVersion: space.Version, State: wire.StepSkipped,
	}
	switch {
	case busy != "":
		step.Detail = busy
	case space.Wanted == model.WantDeleted:
		step.Detail = isDeleted
	case kind == wire.RestartRollout && space.Wanted != model.WantRunning:
		step.Detail = notRunning
	case kind == wire.RestartRollout:
		step.State, step.Detail = wire.StepWaiting, "Will be restarted"
	case !space.Outdated():
		step.Detail = "It is up to date"
	default:
		plan, err := s.Spaces.Preview(ctx, who, space.ID, wire.Update{})
		if passing(err) {
			return step, err
		}
		planUpdate(&step, plan, err)
	}
	return step, ctx.Err()
}

func planUpdate(step *model.RolloutStep, plan wire.Plan, refusal error) {
	if refusal != nil {
		step.Detail = cannotUpdate(refusal)
		return
	}
	step.State, step.ToVersion, step.Detail = wire.StepWaiting, plan.ToVersion, "Will be updated, and stay stopped"
	if plan.Restarts {
		step.Detail = "Will be updated and restarted"
	}
	for _, volume := range plan.Volumes {
		if volume.Fate == wire.Detached {
			step.Detaches = append(step.Detaches, volume.Name)
		}
	}
}

func cannotUpdate(cause error) string {
	return plain.Text(fmt.Sprintf("It cannot be updated: %v", cause), longestDetail)
}

// passing reports whether an error says nothing about the space itself.
func passing(err error) bool {
	_, answered := errors.AsType[*nomad.Refusal](err)
	return errors.Is(err, nomad.ErrUnreachable) || errors.Is(err, model.ErrStale) || answered && !nomad.IsRefusal(err)
}

func describeSelection(request wire.NewRollout) string {
	words := []string{"all"}
	if len(request.Spaces) > 0 {
		words = []string{fmt.Sprint(len(request.Spaces)), "named"}
	}
	if request.Outdated {
		words = append(words, "outdated")
	}
	words = append(words, english.PluralWord(len(request.Spaces), "space", ""))
	if template := names.Fold(request.Template); template != "" {
		words = append(words, "of template", template)
	}
	if owner := names.Fold(request.Owner); owner != "" {
		words = append(words, "owned by", owner)
	}
	return strings.Join(words, " ")
}
