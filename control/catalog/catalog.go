// Package catalog owns templates: importing and checking them, their versions,
// and what admins allow each one. The language itself is in package templates.
package catalog

import (
	"cmp"
	"context"
	"maps"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Service is the use cases of templates.
type Service struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Renderer *render.Renderer
	Hub      *live.Hub
}

// Find returns a template that who may see, with one of its versions: the given
// number, or with 0 the published one. Only authors may ask for another.
func Find(q model.Queries, who model.Actor, name string, number int) (*model.Template, *model.TemplateVersion, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, nil, err
	}
	template, err := q.TemplateNamed(names.Fold(name))
	if err != nil {
		return nil, nil, err
	}
	if err := access.Template(who, template); err != nil {
		return nil, nil, err
	}
	if number != 0 && number != template.Published {
		if err := cmp.Or(access.Require(who, access.ManageTemplates), access.Rewrite(who, template)); err != nil {
			return nil, nil, err
		}
	}
	version, err := q.Version(template, cmp.Or(number, template.Published))
	return template, version, err
}

// findToManage is Find for those who manage templates.
func findToManage(q model.Queries, who model.Actor, name string, number int) (*model.Template, *model.TemplateVersion, error) {
	if err := access.Require(who, access.ManageTemplates); err != nil {
		return nil, nil, err
	}
	return findToRead(q, who, name, number)
}

// findToRead is Find for those who may read every template's files.
func findToRead(q model.Queries, who model.Actor, name string, number int) (*model.Template, *model.TemplateVersion, error) {
	if err := access.RequireRead(who, access.ManageTemplates); err != nil {
		return nil, nil, err
	}
	template, err := q.TemplateNamed(names.Fold(name))
	if err != nil {
		return nil, nil, err
	}
	version, err := q.Version(template, cmp.Or(number, template.Published))
	return template, version, err
}

// Get describes a template by one of its versions; 0 is the published one.
func (s *Service) Get(ctx context.Context, who model.Actor, name string, number int) (wire.Template, error) {
	find := Find
	if access.CanRead(who, access.ManageTemplates) {
		find = findToRead
	}
	template, version, err := find(s.DB.Read(ctx), who, name, number)
	if err != nil {
		return wire.Template{}, err
	}
	counts, err := s.spaceCounts(ctx, who)
	if err != nil {
		return wire.Template{}, err
	}
	return s.view(ctx, template, version, counts)
}

// List describes every template that who may see.
func (s *Service) List(ctx context.Context, who model.Actor) ([]wire.Template, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	stored, err := s.DB.Read(ctx).Templates()
	if err != nil {
		return nil, err
	}
	counts, err := s.spaceCounts(ctx, who)
	if err != nil {
		return nil, err
	}
	versions, err := s.DB.Read(ctx).ShownVersions()
	if err != nil {
		return nil, err
	}
	views := []wire.Template{}
	for _, template := range stored {
		version := versions[template.ID] // none if it was deleted just now
		if version == nil || access.Template(who, &template) != nil {
			continue
		}
		view, err := s.view(ctx, &template, version, counts)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

// Watch signals each change to any template, until ctx ends.
func (s *Service) Watch(ctx context.Context) <-chan struct{} {
	return s.Hub.Watch(ctx, live.AboutAny(model.TemplateChanged))
}

func (s *Service) spaceCounts(ctx context.Context, who model.Actor) (map[string]int, error) {
	if access.SeesAll(who) {
		return s.DB.Read(ctx).SpacesPerTemplate("")
	}
	return s.DB.Read(ctx).SpacesPerTemplate(who.UserID)
}

func (s *Service) view(ctx context.Context, template *model.Template, version *model.TemplateVersion, counts map[string]int) (wire.Template, error) {
	source, err := s.Renderer.Summary(ctx, version)
	if err != nil {
		return wire.Template{}, err
	}
	secrets := map[string]wire.SecretUse{}
	for _, name := range source.Secrets {
		secrets[name] = ""
	}
	maps.Copy(secrets, template.SecretGrants)
	return wire.Template{
		ID: template.ID, Name: template.Name, Description: source.Description,
		Version: version.Number, Published: template.Published, Deprecated: template.Deprecated,
		AdminOnly: len(render.Unaccepted(template, version.Risks)) > 0,
		Risks:     wire.List(version.Risks), AcceptedRisks: wire.List(template.AcceptedRisks),
		Variables: wire.List(source.Variables), Presets: wire.List(source.Presets), Secrets: secrets,
		OnlyFor: template.OnlyFor.Names(), Spaces: counts[template.ID], UpdatedAt: template.UpdatedAt,
		Cold: wire.List(source.Cold), Fixed: wire.List(source.Fixed),
	}, nil
}
