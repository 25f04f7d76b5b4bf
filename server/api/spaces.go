package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const longestWait = 10 * time.Minute

// SpaceRef is the space in an operation's path.
type SpaceRef struct {
	Space string `path:"space" maxLength:"100" doc:"An ID, the name of one of the caller's spaces, or NAME@OWNER."`
}

// Waiting lets a caller wait for the outcome of a change.
type Waiting struct {
	Wait bool `query:"wait" doc:"Answer once the space has settled: running, stopped, failed or gone. After 10 minutes the answer is 202."`
}

type spaceChange struct {
	SpaceRef
	Waiting
}

// outcome is 202 while the space is still on its way, and 204 once it is gone.
type outcome struct {
	Status int
	Body   *wire.Space
}

func (s server) spaceRoutes() {
	value(s, "GET /spaces", "List spaces", func(ctx context.Context, who model.Actor, in *wire.SpaceQuery) (wire.Page[wire.Space], error) {
		return s.Spaces.List(ctx, who, *in)
	})
	value(s, "GET /spaces/{space}", "Get a space", func(ctx context.Context, who model.Actor, in *SpaceRef) (wire.Space, error) {
		return s.Spaces.Get(ctx, who, in.Space)
	})
	value(s, "POST /spaces", "Create a space", func(ctx context.Context, who model.Actor, in *struct {
		Waiting
		Body wire.NewSpace
	},
	) (wire.Space, error) {
		space, err := s.Spaces.Create(ctx, who, in.Body)
		if err != nil {
			return space, err
		}
		return s.await(ctx, who, space, in.Waiting)
	}, created, s.lasting)

	route(s, "POST /spaces/{space}/start", "Start a space", s.change(s.Spaces.Start), s.lasting)
	route(s, "POST /spaces/{space}/stop", "Stop a space", s.change(s.Spaces.Stop), s.lasting)
	route(s, "POST /spaces/{space}/restart", "Restart a space", s.change(s.Spaces.Restart), s.lasting)
	route(s, "DELETE /spaces/{space}", "Delete a space and erase its volumes", s.change(s.Spaces.Delete), s.lasting)

	list(s, "GET /spaces/{space}/events", "List a space's events", func(ctx context.Context, who model.Actor, in *SpaceRef) ([]wire.Event, error) {
		return s.Spaces.Events(ctx, who, in.Space)
	})
	list(s, "GET /spaces/{space}/tasks", "List a space's tasks", func(ctx context.Context, who model.Actor, in *SpaceRef) ([]string, error) {
		return s.Spaces.Tasks(ctx, who, in.Space)
	})
	value(s, "GET /spaces/{space}/host-key", "Get a space's SSH host key", func(ctx context.Context, who model.Actor, in *SpaceRef) (wire.HostKey, error) {
		return s.Spaces.HostKey(ctx, who, in.Space)
	})
	value(s, "POST /spaces/{space}/exec", "Run a command in a space", func(ctx context.Context, who model.Actor, in *struct {
		SpaceRef
		Body wire.Exec
	},
	) (wire.ExecResult, error) {
		return s.Spaces.Exec(ctx, who, in.Space, in.Body)
	}, s.lasting)
}

func (s server) change(ask func(context.Context, model.Actor, string) (wire.Space, error)) handler[spaceChange, *outcome] {
	return func(ctx context.Context, who model.Actor, in *spaceChange) (*outcome, error) {
		space, err := ask(ctx, who, in.Space)
		if err != nil {
			return nil, err
		}
		return s.outcomeOf(ctx, who, space, in.Waiting)
	}
}

func (s server) outcomeOf(ctx context.Context, who model.Actor, space wire.Space, waiting Waiting) (*outcome, error) {
	latest, err := s.await(ctx, who, space, waiting)
	switch {
	case space.State == wire.Deleting && errors.Is(err, model.ErrNotFound):
		return &outcome{Status: http.StatusNoContent}, nil
	case latest.State.Settled():
		return &outcome{http.StatusOK, &latest}, err
	}
	return &outcome{http.StatusAccepted, &latest}, err
}

func (s server) await(ctx context.Context, who model.Actor, space wire.Space, waiting Waiting) (wire.Space, error) {
	if !waiting.Wait {
		return space, nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return s.Spaces.Await(ctx, who, space)
}
