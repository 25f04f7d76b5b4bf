// Package api is the REST API. A handler reads its input, makes one call to control
// and answers; the OpenAPI description is generated from the same declarations.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
	"github.com/yurt-spaces/yurt/web"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// Prefix starts the path of every operation.
const Prefix = "/api/v1"

type server struct {
	huma.API
	*control.Control
}

// Mount adds the API to a group at Prefix whose middleware identifies visitors.
func Mount(e *echo.Echo, group *echo.Group, c *control.Control) {
	config := huma.DefaultConfig("Yurt", "1")
	config.Formats = map[string]huma.Format{"application/json": strictJSON, "json": strictJSON}
	// The reference page that huma offers loads from another host.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Info.Description = "Remote development workspaces on Nomad."
	config.Servers = []*huma.Server{{URL: Prefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}

	s := server{humaecho.NewV4WithGroup(e, group, config), c}
	s.UseMiddleware(s.requireSignIn)
	s.spaceRoutes()
	s.spaceStreams()
	s.templateRoutes()
	s.templatePolicyRoutes()
	s.updateRoutes()
	s.volumeRoutes()
	s.appRoutes()
	s.fileRoutes()
	s.loginRoutes()
	s.scheduleRoutes()
	s.rolloutRoutes()
	s.doctorRoutes()
	s.valueRoutes()
	s.accountRoutes()
	s.peopleRoutes()
	s.webhookRoutes()
	s.auditRoutes()
	s.quotaRoutes()
	s.shareRoutes()
	s.teamRoutes()
	s.poolRoutes()
	s.throwawayRoutes()
	s.imageRoutes()
	s.nodeRoutes()
	describeMaps(s.OpenAPI(), templates.MaxValueBytes)
	web.MountReference(group, s.OpenAPI())
}

// requireSignIn turns strangers away before their input is read. Control checks again.
func (s server) requireSignIn(ctx huma.Context, next func(huma.Context)) {
	if access.SignedIn(visitor.From(ctx.Context())) != nil {
		ctx.SetHeader("WWW-Authenticate", "Bearer")
		_ = huma.WriteErr(s, ctx, http.StatusUnauthorized, "send an API token, as in Authorization: Bearer TOKEN")
		return
	}
	next(ctx)
}

// An option changes how an operation is served.
type option func(*huma.Operation)

func created(op *huma.Operation) { op.DefaultStatus = http.StatusCreated }

// lasting ends a long request once its credential is no longer good.
func (s server) lasting(op *huma.Operation) {
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		valid, cancel := s.Accounts.WhileValid(ctx.Context(), visitor.From(ctx.Context()))
		defer cancel()
		next(huma.WithContext(ctx, valid))
	})
}

type handler[In, Out any] func(context.Context, model.Actor, *In) (Out, error)

// route declares an operation, such as "GET /spaces", whose handler shapes its own reply.
func route[In, Out any](s server, pattern, summary string, handle handler[In, *Out], options ...option) {
	method, path, _ := strings.Cut(pattern, " ")
	op := huma.Operation{
		Method: method, Path: path, Summary: summary, Tags: []string{strings.Split(path, "/")[1]},
		OperationID: strings.NewReplacer(" ", "-", "'", "", ",", "").Replace(strings.ToLower(summary)),
	}
	for _, apply := range options {
		apply(&op)
	}
	huma.Register(s.API, op, func(ctx context.Context, in *In) (*Out, error) {
		// huma has checked the same limits, but not that text is text, nor a field sent twice in different case.
		if err := wire.Check(in); err != nil {
			return nil, problem.From(err)
		}
		out, err := handle(ctx, visitor.From(ctx), in)
		if err != nil {
			return nil, problem.From(err)
		}
		return out, nil
	})
}

type body[T any] struct{ Body T }

// value declares an operation that answers with one JSON value.
func value[In, Out any](s server, pattern, summary string, handle handler[In, Out], options ...option) {
	route(s, pattern, summary, func(ctx context.Context, who model.Actor, in *In) (*body[Out], error) {
		out, err := handle(ctx, who, in)
		return &body[Out]{out}, err
	}, options...)
}

// list declares an operation that answers with a whole list, in the shape of a page.
func list[In, Item any](s server, pattern, summary string, handle handler[In, []Item]) {
	value(s, pattern, summary, func(ctx context.Context, who model.Actor, in *In) (wire.Page[Item], error) {
		items, err := handle(ctx, who, in)
		return wire.Page[Item]{Items: wire.List(items)}, err
	})
}

// action declares an operation that answers with no content.
func action[In any](s server, pattern, summary string, handle func(context.Context, model.Actor, *In) error) {
	route(s, pattern, summary, func(ctx context.Context, who model.Actor, in *In) (*struct{}, error) {
		return nil, handle(ctx, who, in)
	})
}
