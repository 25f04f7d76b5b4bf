package api

import (
	"cmp"
	"context"
	"iter"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// SpaceRef is the space in an operation's path.
type SpaceRef struct {
	Space string `path:"space" maxLength:"100" doc:"An ID, the name of one of the caller's spaces, or NAME@OWNER."`
}

type spaceChange struct {
	SpaceRef
	Waiting
}

type spaceBody[T any] struct {
	SpaceRef
	Body T
}

func (s server) spaceRoutes() {
	value(s, "GET /spaces", "List spaces", func(ctx context.Context, who model.Actor, in *wire.SpaceQuery) (wire.Page[wire.Space], error) {
		return s.Spaces.List(ctx, who, *in)
	})
	value(s, "GET /spaces/{space}", "Get a space", func(ctx context.Context, who model.Actor, in *SpaceRef) (wire.Space, error) {
		return s.Spaces.Get(ctx, who, in.Space)
	})
	route(s, "POST /spaces", "Create a space", func(ctx context.Context, who model.Actor, in *struct {
		Waiting
		Key  string `header:"Idempotency-Key" maxLength:"255" doc:"For 24 hours, the same request with this key returns the space that it made."`
		Body wire.NewSpace
	},
	) (*outcome[wire.Space], error) {
		in.Body.IdempotencyKey = cmp.Or(in.Key, in.Body.IdempotencyKey)
		space, err := s.Spaces.Create(ctx, who, in.Body)
		if err != nil {
			return nil, err
		}
		if space.Owner != who.Name {
			_, hidden := s.Spaces.Get(ctx, who, space.ID)
			in.Wait = in.Wait && hidden == nil // to wait for it, one has to see it
		}
		result, err := s.spaceOutcome(ctx, who, in.Waiting)(space, nil)
		if err == nil && result.Body != nil {
			result.Status = http.StatusCreated
		}
		return result, err
	}, created, s.lasting)

	route(s, "POST /spaces/{space}/start", "Start a space", s.change(s.Spaces.Start), s.lasting)
	route(s, "POST /spaces/{space}/stop", "Stop a space", s.change(s.Spaces.Stop), s.lasting)
	route(s, "POST /spaces/{space}/restart", "Restart a space", s.change(s.Spaces.Restart), s.lasting)
	route(s, "DELETE /spaces/{space}", "Delete a space", func(ctx context.Context, who model.Actor, in *struct {
		SpaceRef
		Waiting
		KeepVolumes bool `query:"keep_volumes" doc:"Detach its own volumes and keep them, rather than erase them."`
	},
	) (*outcome[wire.Space], error) {
		remove := s.Spaces.Delete
		if in.KeepVolumes {
			remove = s.Spaces.DeleteKeepingVolumes
		}
		return s.spaceOutcome(ctx, who, in.Waiting)(remove(ctx, who, in.Space))
	}, s.lasting)

	list(s, "GET /spaces/{space}/events", "List a space's events", func(ctx context.Context, who model.Actor, in *SpaceRef) ([]wire.Event, error) {
		return s.Spaces.Events(ctx, who, in.Space)
	})
	list(s, "GET /spaces/{space}/tasks", "List a space's tasks", func(ctx context.Context, who model.Actor, in *SpaceRef) ([]string, error) {
		return s.Spaces.Tasks(ctx, who, in.Space)
	})
	value(s, "GET /spaces/{space}/host-key", "Get a space's SSH host key", func(ctx context.Context, who model.Actor, in *SpaceRef) (wire.HostKey, error) {
		return s.Spaces.HostKey(ctx, who, in.Space)
	})
	value(s, "POST /spaces/{space}/exec", "Run a command in a space", func(ctx context.Context, who model.Actor, in *spaceBody[wire.Exec]) (wire.ExecResult, error) {
		return s.Spaces.Exec(ctx, who, in.Space, in.Body)
	}, s.lasting)
}

func (s server) updateRoutes() {
	value(s, "POST /spaces/{space}/update-preview", "Preview an update", func(ctx context.Context, who model.Actor, in *spaceBody[*wire.Update]) (wire.Plan, error) {
		return s.Spaces.Preview(ctx, who, in.Space, optional(in.Body))
	})
	route(s, "POST /spaces/{space}/update", "Update a space", func(ctx context.Context, who model.Actor, in *struct {
		SpaceRef
		Waiting
		Body *wire.Update
	},
	) (*outcome[wire.Space], error) {
		return s.spaceOutcome(ctx, who, in.Waiting)(s.Spaces.Update(ctx, who, in.Space, optional(in.Body)))
	}, s.lasting)
	value(s, "PATCH /spaces/{space}", "Rename, describe or protect a space", func(ctx context.Context, who model.Actor, in *spaceBody[wire.SpaceEdit]) (wire.Space, error) {
		return s.Spaces.Edit(ctx, who, in.Space, in.Body)
	})
	value(s, "POST /spaces/{space}/transfer", "Transfer a space", func(ctx context.Context, who model.Actor, in *spaceBody[wire.Transfer]) (wire.Space, error) {
		return s.Spaces.Transfer(ctx, who, in.Space, in.Body)
	})
}

func (s server) change(ask func(context.Context, model.Actor, string) (wire.Space, error)) handler[spaceChange, *outcome[wire.Space]] {
	return func(ctx context.Context, who model.Actor, in *spaceChange) (*outcome[wire.Space], error) {
		return s.spaceOutcome(ctx, who, in.Waiting)(ask(ctx, who, in.Space))
	}
}

// spaceOutcome takes the results of a call that changes a space.
func (s server) spaceOutcome(ctx context.Context, who model.Actor, waiting Waiting) func(wire.Space, error) (*outcome[wire.Space], error) {
	return func(space wire.Space, err error) (*outcome[wire.Space], error) {
		if err != nil {
			return nil, err
		}
		return await(ctx, waiting, space, func(ctx context.Context) iter.Seq2[wire.Space, error] { return s.Spaces.Follow(ctx, who, space.ID) })
	}
}
