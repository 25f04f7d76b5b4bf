package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

// GlobalScope says which templates a global is for.
type GlobalScope struct {
	Template string `query:"template" maxLength:"100" doc:"Default: every template."`
}

// SecretScope says whose a secret is.
type SecretScope struct {
	Global bool `query:"global" doc:"For every user, rather than the caller's own."`
}

// NameRef is the name in an operation's path.
type NameRef struct {
	Name string `path:"name" maxLength:"100"`
}

func (s server) valueRoutes() {
	list(s, "GET /globals", "List globals", func(ctx context.Context, who model.Actor, in *GlobalScope) ([]wire.Global, error) {
		return s.Values.Globals(ctx, who, in.Template)
	})
	action(s, "PUT /globals/{name}", "Set a global", func(ctx context.Context, who model.Actor, in *struct {
		NameRef
		GlobalScope
		Body wire.Value
	},
	) error {
		return s.Values.SetGlobal(ctx, who, in.Template, wire.Global{Name: in.Name, Value: in.Body.Value})
	})
	action(s, "DELETE /globals/{name}", "Delete a global", func(ctx context.Context, who model.Actor, in *struct {
		NameRef
		GlobalScope
	},
	) error {
		return s.Values.DeleteGlobal(ctx, who, in.Template, in.Name)
	})

	list(s, "GET /secrets", "List secrets", func(ctx context.Context, who model.Actor, in *SecretScope) ([]wire.Secret, error) {
		return s.Values.Secrets(ctx, who, values.Scope(in.Global))
	})
	action(s, "PUT /secrets/{name}", "Set a secret", func(ctx context.Context, who model.Actor, in *struct {
		NameRef
		SecretScope
		Body wire.Value
	},
	) error {
		return s.Values.SetSecret(ctx, who, values.Scope(in.Global), in.Name, in.Body.Value)
	})
	action(s, "DELETE /secrets/{name}", "Delete a secret", func(ctx context.Context, who model.Actor, in *struct {
		NameRef
		SecretScope
	},
	) error {
		return s.Values.DeleteSecret(ctx, who, values.Scope(in.Global), in.Name)
	})

	value(s, "GET /job-defaults", "Get the job defaults", func(ctx context.Context, who model.Actor, _ *struct{}) (wire.JobDefaults, error) {
		return s.Values.JobDefaults(ctx, who)
	})
	action(s, "PUT /job-defaults", "Set the job defaults", func(ctx context.Context, who model.Actor, in *body[wire.JobDefaults]) error {
		return s.Values.SetJobDefaults(ctx, who, in.Body)
	})
}
