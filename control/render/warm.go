package render

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// Inputs is all that a template's unowned spaces are rendered from, as it stood at one time.
type Inputs struct {
	fixed  []any
	shared []model.Volume
}

// InputsOf reads the inputs of the version that a template has published, which is source.
// Read them before rendering: what changes in between then makes the result look outdated, never current.
func (r *Renderer) InputsOf(ctx context.Context, template *model.Template, source *templates.Template) (in Inputs, err error) {
	q := r.db.Read(ctx)
	var defaults wire.JobDefaults
	if err := q.Setting(model.JobDefaults, &defaults); err != nil {
		return in, err
	}
	in.fixed = []any{template.Published, template.SecretGrants, template.AcceptedRisks, defaults, r.nomad.Namespaces(), r.serverURL}
	globals, unset, err := r.globals(ctx, source, template)
	if err != nil {
		return in, err
	}
	in.fixed = append(in.fixed, len(unset))
	for _, name := range source.Globals {
		in.fixed = append(in.fixed, globals[name])
	}
	secrets, err := r.secretsOf(ctx, nil, source)
	if err != nil {
		return in, err
	}
	for _, secret := range secrets {
		in.fixed = append(in.fixed, secret.Name, secret.Sealed)
	}
	in.shared, err = q.VolumesInReach(&model.Space{})
	return in, err
}

// secretsOf lists those of a user's secrets, or with nil of everyone's, that a template uses.
func (r *Renderer) secretsOf(ctx context.Context, userID *string, source *templates.Template) ([]model.Secret, error) {
	if len(source.Secrets) == 0 {
		return nil, nil
	}
	secrets, err := r.db.Read(ctx).Secrets(userID)
	return slices.DeleteFunc(secrets, func(secret model.Secret) bool { return !slices.Contains(source.Secrets, secret.Name) }), err
}

// Digest sums up the inputs for a job that mounts some storage that is not its own.
func (in Inputs) Digest(shared []string) string {
	exposure, mounted := nomad.Exposure{Shared: shared}, []string{}
	for _, volume := range in.shared {
		if exposure.Mounts(volume.Name) || exposure.Mounts(volume.Source) {
			mounted = append(mounted, volume.ID+string(volume.OnlyFor))
		}
	}
	slices.Sort(mounted)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(Encode([]any{in.fixed, mounted}))))
}

// Current reports whether a space with this recipe would be rendered the same from these inputs.
func (in Inputs) Current(recipe model.Recipe) bool { return recipe.Digest == in.Digest(recipe.Shared) }

// Warm renders a space that has no owner. It refuses what only the rendered job shows to depend on one,
// or to stand in others' way.
func (r *Renderer) Warm(ctx context.Context, source *templates.Template, space *model.Space, in Inputs) (*Result, model.Recipe, error) {
	if source.RulesApply(space.Variables, space.Variables) {
		source = source.WithoutRules()
	}
	result, err := r.checked(ctx, source, space, Options{})
	if err != nil {
		return nil, model.Recipe{}, err
	}
	for _, use := range result.Volumes {
		if use.Scope == wire.PerUser {
			return nil, model.Recipe{}, model.Errorf(model.ErrInvalid, "%s", templates.OwnersVolume(use.Name))
		}
	}
	if held := result.Exposure.Exclusive; len(held) > 0 {
		return nil, model.Recipe{}, model.Errorf(model.ErrInvalid,
			"only one space at a time can have volume %q, and a warm one would keep it from everyone", held[0])
	}
	job, err := result.Job.Encode()
	if err == nil && templates.ReadsJobName(string(job)) {
		err = model.Errorf(model.ErrInvalid, "a value or a job default reads the job's name, which holds the names of the owner and the space")
	}
	exposure := result.Exposure
	return result, model.Recipe{Digest: in.Digest(exposure.Shared), Risks: exposure.Risks, Shared: exposure.Shared}, err
}

// MayClaim reports whether a new space may be the warm one, which is Current and has the same Fixed
// values. It is false whenever Space would refuse the new one, and leaves it to Space to say why.
// It asks Nomad only about validation rules and about storage that is not the space's own.
func (r *Renderer) MayClaim(ctx context.Context, source *templates.Template, space *model.Space, warm model.WarmSpace) bool {
	if own, err := r.secretsOf(ctx, space.OwnerID, source); err != nil || len(own) > 0 {
		return false // the job holds everyone's secret of that name
	}
	if source.RulesApply(warm.Space.Variables, space.Variables) {
		if _, _, err := r.evaluate(ctx, source, space); err != nil {
			return false
		}
	}
	return r.checkExposure(ctx, source, space, nomad.Exposure{Risks: warm.Recipe.Risks, Shared: warm.Recipe.Shared}, Options{}) == nil
}
