package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// What stands for a space's name and its owner's address wherever a template is tried.
const (
	SampleName  = "sample-space"
	SampleEmail = "sample@example.com"
)

// Unaccepted returns the risks that keep members from a template.
func Unaccepted(template *model.Template, risks []wire.Risk) []wire.Risk {
	return slices.DeleteFunc(slices.Clone(risks), func(risk wire.Risk) bool { return slices.Contains(template.AcceptedRisks, risk.Kind) })
}

// checkExposure runs on every rendered job, since a variable can choose a driver or a path.
func (r *Renderer) checkExposure(ctx context.Context, source *templates.Template, space *model.Space, exposure nomad.Exposure, options Options) error {
	owner, err := r.ownerOf(ctx, space)
	if err != nil {
		return err
	}
	if err := r.checkSharedVolumes(ctx, owner, space, exposure); err != nil {
		return err
	}
	risks := Unaccepted(space.Template, exposure.Risks)
	// An admin has asked for a warm space, and whoever claims it is checked then.
	if (space.Owner == nil || access.Can(owner, access.RunRiskyJobs)) && !options.ByUnprivileged {
		version, err := r.db.Read(ctx).Version(space.Template, space.Version)
		if err != nil || version.Vouched {
			return err
		}
		// Of an author's job an admin has seen only the risks that it had when they published it.
		risks = slices.DeleteFunc(risks, func(risk wire.Risk) bool { return !version.Draft && slices.Contains(version.Risks, risk) })
	}
	if len(risks) > 0 {
		return model.Errorf(model.ErrForbidden, "this job needs an admin's consent, because %s; an admin can give that with `yurt template open %s --allow %s`",
			risks[0].Detail, space.Template.Name, risks[0].Kind)
	}
	if len(exposure.Shared) == 0 {
		return nil
	}

	// The template's author grants the storage that it mounts whatever its user types.
	untouched := *space
	untouched.Name, untouched.Variables = SampleName, source.Samples()
	if space.Owner != nil { // people set these two themselves
		untouched.Owner = new(*space.Owner)
		untouched.Owner.Email, untouched.Owner.Timezone = SampleEmail, "UTC"
	}
	var granted []string
	_, baseline, err := r.evaluate(ctx, source.WithoutRules(), &untouched)
	if err == nil {
		granted = baseline.Exposure.Shared
	} else if errors.Is(err, nomad.ErrUnreachable) {
		return err
	}
	for _, shared := range exposure.Shared {
		if !slices.Contains(granted, shared) {
			return model.Errorf(model.ErrForbidden, "with these values the job would mount %s, which is neither the space's own nor fixed by its template", shared)
		}
	}
	return nil
}

func (r *Renderer) ownerOf(ctx context.Context, space *model.Space) (model.Actor, error) {
	if space.Owner == nil {
		return model.Actor{}, nil
	}
	return r.db.Read(ctx).ActorOf(space.Owner)
}

// checkSharedVolumes refuses a shared volume that is meant for other groups, by Yurt's name for it or by Nomad's.
func (r *Renderer) checkSharedVolumes(ctx context.Context, owner model.Actor, space *model.Space, exposure nomad.Exposure) error {
	if len(exposure.Shared) == 0 {
		return nil
	}
	restricted, err := r.db.Read(ctx).RestrictedVolumes()
	for _, volume := range restricted {
		mounted := exposure.Mounts(volume.Source) || !volume.Detached() && exposure.Mounts(volume.Name)
		if mounted && !access.MayMount(owner, &volume) {
			return model.Errorf(model.ErrForbidden, "the job mounts the shared volume %q, which is not meant for %s; ask an admin", volume.Name, cmp.Or(space.OwnerName(), "everyone"))
		}
	}
	return err
}

// checkGrants denies each use of a secret that no admin has granted to the template.
func checkGrants(template *model.Template, volumes []templates.Volume, result *Result) error {
	deny := func(name string, use wire.SecretUse) {
		result.Denied = append(result.Denied, wire.Diagnostic{
			Severity: wire.Fault,
			Message:  fmt.Sprintf("secret %q is not granted to this template for %s", name, use),
			Hint:     fmt.Sprintf("An admin can grant it: yurt template grant %s %s --for %s", template.Name, name, use),
		})
	}
	for _, name := range nomad.SecretsIn(result.Setup.Secrets) {
		if template.SecretGrants[name] != wire.ForTasks {
			deny(name, wire.ForTasks)
		}
	}
	for _, volume := range volumes {
		for _, name := range nomad.SecretsIn(volume.Secrets) {
			if template.SecretGrants[name] == "" {
				deny(name, wire.ForVolumes)
			}
		}
		if err := checkSecretsPlace(volume); err != nil {
			return err
		}
	}
	return nil
}

func checkSecretsPlace(volume templates.Volume) error {
	volume.Secrets = nil
	if misplaced := nomad.SecretsIn(volume); len(misplaced) > 0 {
		return &nomad.Fault{
			Message: fmt.Sprintf("volume %q uses secret.%s where Nomad would show it", volume.Name, misplaced[0]),
			Hint:    "A volume can use a secret only in its secrets block.",
		}
	}
	return nil
}
