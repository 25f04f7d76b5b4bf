package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// edit changes a template in one transaction, and describes the result.
func (s *Service) edit(ctx context.Context, who model.Actor, name string, number int,
	change func(*model.Tx, *model.Template, *model.TemplateVersion) error,
) (wire.Template, error) {
	err := s.DB.Change(ctx, who, func(tx *model.Tx) error {
		template, version, err := findToManage(tx.Queries, who, name, number)
		if err != nil {
			return err
		}
		if err := change(tx, template, version); err != nil {
			return err
		}
		return tx.SaveTemplate(template)
	})
	if err != nil {
		return wire.Template{}, err
	}
	return s.Get(ctx, who, name, 0)
}

// Publish gives new spaces the numbered version: a draft, or an older one to roll back.
func (s *Service) Publish(ctx context.Context, who model.Actor, name string, number int) (wire.Template, error) {
	return s.edit(ctx, who, name, number, publish)
}

func publish(tx *model.Tx, template *model.Template, version *model.TemplateVersion) error {
	if err := cmp.Or(access.Rewrite(tx.Actor, template), checkRisks(tx.Actor, version)); err != nil {
		return err
	}
	template.Published, version.Draft = version.Number, false
	return tx.SaveVersionStatus(version)
}

// checkRisks keeps an author from publishing a risky job, which admins' spaces would then run unasked.
func checkRisks(who model.Actor, version *model.TemplateVersion) error {
	if len(version.Risks) == 0 {
		return nil
	}
	return access.Vouch(who)
}

// Restrict says which groups see a template. Spaces that others have of it run on.
func (s *Service) Restrict(ctx context.Context, who model.Actor, name string, onlyFor wire.OnlyFor) (wire.Template, error) {
	return s.edit(ctx, who, name, 0, func(tx *model.Tx, template *model.Template, _ *model.TemplateVersion) (err error) {
		if err := wire.Check(onlyFor); err != nil {
			return err
		}
		template.OnlyFor, err = tx.GroupSet(onlyFor.Groups)
		return cmp.Or(access.Rewrite(who, template), err)
	})
}

// Deprecate stops new spaces of a template, with a message for those who try. An empty one undoes that.
func (s *Service) Deprecate(ctx context.Context, who model.Actor, name, message string) (wire.Template, error) {
	return s.edit(ctx, who, name, 0, func(_ *model.Tx, template *model.Template, _ *model.TemplateVersion) (err error) {
		template.Deprecated, err = names.Note("message", message)
		return err
	})
}

// Open lets members run the kinds of risk that the published version has, and those
// in also, which its variables may choose. A later version with other risks is admin-only again.
func (s *Service) Open(ctx context.Context, who model.Actor, name string, also []wire.RiskKind) (wire.Template, error) {
	return s.edit(ctx, who, name, 0, func(_ *model.Tx, template *model.Template, version *model.TemplateVersion) error {
		if err := cmp.Or(access.Vouch(who), access.Within(who, access.ScopeAdmin)); err != nil {
			return err
		}
		accepted := slices.Concat(template.AcceptedRisks, also)
		for _, kind := range also {
			if !slices.Contains(wire.RiskKinds, kind) {
				return wire.FieldErrors{"allow": fmt.Sprintf("%q is not one of %v", kind, wire.RiskKinds)}
			}
		}
		for _, risk := range version.Risks {
			accepted = append(accepted, risk.Kind)
		}
		slices.Sort(accepted)
		template.AcceptedRisks = slices.Compact(accepted)
		return nil
	})
}

// Close takes back every accepted risk. Members' running spaces run on, but do not start again.
func (s *Service) Close(ctx context.Context, who model.Actor, name string) (wire.Template, error) {
	return s.edit(ctx, who, name, 0, func(_ *model.Tx, template *model.Template, _ *model.TemplateVersion) error {
		template.AcceptedRisks = nil
		return access.Vouch(who)
	})
}

// Grant lets a template use a secret. An empty use takes the grant back.
func (s *Service) Grant(ctx context.Context, who model.Actor, name, secret string, use wire.SecretUse) (wire.Template, error) {
	return s.edit(ctx, who, name, 0, func(_ *model.Tx, template *model.Template, _ *model.TemplateVersion) error {
		if err := access.Require(who, access.ManageSettings); err != nil {
			return err
		}
		switch use {
		case "":
			delete(template.SecretGrants, secret)
			return nil
		case wire.ForVolumes, wire.ForTasks:
			if template.SecretGrants == nil {
				template.SecretGrants = map[string]wire.SecretUse{}
			}
			template.SecretGrants[secret] = use
			return values.CheckName(secret)
		}
		return wire.FieldErrors{"use": "must be volumes or tasks"}
	})
}

// Delete removes a template and all its versions and warm spaces, unless someone's space uses it.
func (s *Service) Delete(ctx context.Context, who model.Actor, name string) error {
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		template, _, err := findToManage(tx.Queries, who, name, 0)
		if err != nil {
			return err
		}
		if err := tx.AbandonWarmSpaces(template); err != nil {
			return err
		}
		return tx.RemoveTemplate(template)
	})
}
