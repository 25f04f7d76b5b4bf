package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// TemplateRef is the template in an operation's path.
type TemplateRef struct {
	Template string `path:"template" maxLength:"100"`
}

type versionRef struct {
	TemplateRef
	Version int `query:"version" minimum:"0" maximum:"2147483647" doc:"Default: the published version."`
}

type templateBody[T any] struct {
	TemplateRef
	Body T
}

// carriesFiles leaves room for the largest template that may be imported, in base64.
func carriesFiles(op *huma.Operation) { op.MaxBodyBytes, op.BodyReadTimeout = 32<<20, time.Minute }

func (s server) templateRoutes() {
	list(s, "GET /templates", "List templates", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Template, error) {
		return s.Catalog.List(ctx, who)
	})
	value(s, "GET /templates/{template}", "Get a template", func(ctx context.Context, who model.Actor, in *versionRef) (wire.Template, error) {
		return s.Catalog.Get(ctx, who, in.Template, in.Version)
	})
	value(s, "PUT /templates/{template}", "Import a template", func(ctx context.Context, who model.Actor, in *templateBody[wire.Import]) (wire.Imported, error) {
		return s.Catalog.Import(ctx, who, in.Template, in.Body)
	}, carriesFiles)
	value(s, "POST /template-checks", "Check and preview a template", func(ctx context.Context, who model.Actor, in *body[wire.Trial]) (wire.Preview, error) {
		return s.Catalog.Check(ctx, who, in.Body)
	}, carriesFiles)
	action(s, "DELETE /templates/{template}", "Delete a template", func(ctx context.Context, who model.Actor, in *TemplateRef) error {
		return s.Catalog.Delete(ctx, who, in.Template)
	})
	list(s, "GET /templates/{template}/files", "Export a template", func(ctx context.Context, who model.Actor, in *versionRef) ([]wire.File, error) {
		return s.Catalog.Files(ctx, who, in.Template, in.Version)
	})
	list(s, "GET /templates/{template}/versions", "List a template's versions", func(ctx context.Context, who model.Actor, in *TemplateRef) ([]wire.Version, error) {
		return s.Catalog.Versions(ctx, who, in.Template)
	})
	value(s, "GET /templates/{template}/diff", "Compare two versions", func(ctx context.Context, who model.Actor, in *struct {
		TemplateRef
		From int `query:"from" minimum:"0" maximum:"2147483647" doc:"Default: the published version."`
		To   int `query:"to" minimum:"0" maximum:"2147483647" doc:"Default: the published version."`
	},
	) (wire.Diff, error) {
		diff, err := s.Catalog.Diff(ctx, who, in.Template, in.From, in.To)
		return wire.Diff{Diff: diff}, err
	})

	list(s, "GET /starters", "List starters", func(ctx context.Context, who model.Actor, _ *struct{}) ([]wire.Starter, error) {
		return s.Catalog.Starters(ctx, who)
	})
	value(s, "POST /starters/{starter}/install", "Install a starter", func(ctx context.Context, who model.Actor, in *struct {
		Starter string `path:"starter" maxLength:"100"`
		Plugin  string `query:"plugin" maxLength:"200" doc:"The CSI plugin for its volumes. Default: the first that is healthy."`
	},
	) (wire.Imported, error) {
		return s.Catalog.InstallStarter(ctx, who, in.Starter, in.Plugin)
	}, created)
}

// GrantRef is the template and the secret in an operation's path.
type GrantRef struct {
	TemplateRef
	Secret string `path:"secret" maxLength:"100"`
}

func (s server) templatePolicyRoutes() {
	value(s, "POST /templates/{template}/publish", "Publish a version", func(ctx context.Context, who model.Actor, in *templateBody[wire.Publication]) (wire.Template, error) {
		return s.Catalog.Publish(ctx, who, in.Template, in.Body.Version)
	})
	value(s, "PUT /templates/{template}/deprecation", "Deprecate a template", func(ctx context.Context, who model.Actor, in *templateBody[wire.Deprecation]) (wire.Template, error) {
		return s.Catalog.Deprecate(ctx, who, in.Template, in.Body.Message)
	})
	value(s, "DELETE /templates/{template}/deprecation", "Undo a deprecation", func(ctx context.Context, who model.Actor, in *TemplateRef) (wire.Template, error) {
		return s.Catalog.Deprecate(ctx, who, in.Template, "")
	})
	value(s, "POST /templates/{template}/open", "Open a template to members", func(ctx context.Context, who model.Actor, in *templateBody[*wire.Opening]) (wire.Template, error) {
		return s.Catalog.Open(ctx, who, in.Template, optional(in.Body).Allow)
	})
	value(s, "POST /templates/{template}/close", "Take back a template's accepted risks", func(ctx context.Context, who model.Actor, in *TemplateRef) (wire.Template, error) {
		return s.Catalog.Close(ctx, who, in.Template)
	})
	value(s, "PUT /templates/{template}/grants/{secret}", "Grant a secret", func(ctx context.Context, who model.Actor, in *struct {
		GrantRef
		Body wire.Grant
	},
	) (wire.Template, error) {
		return s.Catalog.Grant(ctx, who, in.Template, in.Secret, in.Body.Use)
	})
	value(s, "DELETE /templates/{template}/grants/{secret}", "Take back a grant", func(ctx context.Context, who model.Actor, in *GrantRef) (wire.Template, error) {
		return s.Catalog.Grant(ctx, who, in.Template, in.Secret, "")
	})
}
